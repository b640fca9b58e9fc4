// The calls of EKS that read Fargate profiles.
import { operation } from '../api/rest.js';
import { eksError } from './errors.js';
import { type EksOperations, find, page, paged, text } from './operation.js';

const ALL = '/clusters/{clusterName}/fargate-profiles';

export const FARGATE_OPERATIONS: EksOperations = {
  ListFargateProfiles: operation(
    `GET ${ALL}`,
    { clusterName: text, ...paged },
    (input, context) => {
      const { fargateProfiles } = find(input.clusterName, context).cluster;
      return page('fargateProfileNames', fargateProfiles.keys(), input, context);
    },
  ),

  DescribeFargateProfile: operation(
    `GET ${ALL}/{fargateProfileName}`,
    { clusterName: text, fargateProfileName: text },
    (input, context) => {
      const { arn, fargateProfiles, createdAt } = find(input.clusterName, context).cluster;
      const name = input.fargateProfileName;
      const selectors = fargateProfiles.get(name);
      if (!selectors)
        throw eksError('ResourceNotFound', `No Fargate Profile found with name: ${name}.`);
      const fargateProfileArn = `${arn.replace(':cluster/', ':fargateprofile/')}/${name}/1`;
      return {
        fargateProfile: {
          ...input,
          fargateProfileArn,
          selectors,
          status: 'ACTIVE',
          createdAt,
          tags: {},
        },
      };
    },
  ),
};
