// The calls of EKS on add-ons. An add-on is only a name and a status: nothing is installed.
import { operation } from '../api/rest.js';
import type { EksCluster } from './cluster.js';
import { eksError } from './errors.js';
import { type EksOperations, find, page, paged, text } from './operation.js';

const ALL = '/clusters/{clusterName}/addons';
const ONE = `${ALL}/{addonName}`;
const ofOne = { clusterName: text, addonName: text.min(1) };

export const ADDON_OPERATIONS: EksOperations = {
  ListAddons: operation(`GET ${ALL}`, { clusterName: text, ...paged }, (input, context) => {
    const { addons } = find(input.clusterName, context).cluster;
    return page('addons', addons.keys(), input, context);
  }),

  DescribeAddon: operation(`GET ${ONE}`, ofOne, (input, context) => ({
    addon: describe(find(input.clusterName, context).cluster, input),
  })),

  CreateAddon: operation(`POST ${ALL}`, ofOne, (input, context) => {
    const { cluster } = find(input.clusterName, context);
    if (cluster.addons.has(input.addonName))
      throw eksError('ResourceInUse', 'Addon already exists.');
    cluster.addons.set(input.addonName, 'ACTIVE');
    return { addon: { ...describe(cluster, input), status: 'CREATING' } };
  }),

  DeleteAddon: operation(`DELETE ${ONE}`, ofOne, (input, context) => {
    const { cluster } = find(input.clusterName, context);
    const addon = { ...describe(cluster, input), status: 'DELETING' };
    cluster.addons.delete(input.addonName);
    return { addon };
  }),
};

function describe(
  { arn, addons, associations, createdAt }: EksCluster,
  { clusterName, addonName }: Record<keyof typeof ofOne, string>,
): object {
  const status = addons.get(addonName);
  if (!status) {
    throw eksError('ResourceNotFound', `No addon: ${addonName} found in cluster: ${clusterName}`);
  }
  const prefix = `${arn.replace(':cluster/', ':addon/')}/${addonName}/`;
  const owned = associations.all().filter(({ ownerArn }) => ownerArn?.startsWith(prefix));
  return {
    addonName,
    clusterName,
    status,
    addonArn: `${prefix}1`,
    health: { issues: [] },
    podIdentityAssociations: owned.map(({ associationArn }) => associationArn),
    createdAt,
    modifiedAt: createdAt,
    tags: {},
  };
}
