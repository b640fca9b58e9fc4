// Trust: these grant what each controller's own project publishes, and nothing more. To update
// one, compare it with its source by action, resource and condition, then change the date.
import { POLICY_VERSION } from '../../aws/trust-policy/parse.js';
import type { JsonObject } from '../../core/json.js';
import { LOAD_BALANCER_CONTROLLER } from './load-balancer.js';
import { type AllowStatement, statementsOf } from './statement.js';
import { EBS_CSI_CONTROLLER, EFS_CSI_CONTROLLER } from './storage.js';

const ZONES = 'route53:::hostedzone/*';

/** By eksctl's names. A text is the name of a policy that AWS manages. */
const POLICIES = {
  // Source: github.com/kubernetes/autoscaler, the policy for all features in
  // cluster-autoscaler/cloudprovider/aws/README.md, at 55c37cd5eb of 2026-08-22.
  autoScaler: [
    {
      actions: {
        autoscaling: `DescribeAutoScalingGroups DescribeAutoScalingInstances
          DescribeLaunchConfigurations DescribeScalingActivities SetDesiredCapacity
          TerminateInstanceInAutoScalingGroup`,
        ec2: `DescribeImages DescribeInstanceTypes DescribeLaunchTemplateVersions
          GetInstanceTypesFromInstanceRequirements`,
        eks: 'DescribeNodegroup',
      },
    },
  ],
  awsLoadBalancerController: LOAD_BALANCER_CONTROLLER,
  // Source: github.com/cert-manager/website, content/docs/configuration/acme/dns01/route53.md,
  // at 776e5dba of 2026-08-22.
  certManager: [
    { actions: { route53: 'ListHostedZonesByName' } },
    { actions: { route53: 'GetChange' }, on: 'route53:::change/*' },
    {
      actions: { route53: 'ChangeResourceRecordSets ListResourceRecordSets' },
      on: ZONES,
      when: {
        'ForAllValues:StringEquals': { 'route53:ChangeResourceRecordSetsRecordTypes': ['TXT'] },
      },
    },
  ],
  ebsCSIController: EBS_CSI_CONTROLLER,
  efsCSIController: EFS_CSI_CONTROLLER,
  // Source: github.com/kubernetes-sigs/external-dns, docs/tutorials/aws.md,
  // at 2bf1bf8af of 2026-08-22.
  externalDNS: [
    { actions: { route53: 'ListHostedZones' } },
    {
      actions: { route53: 'ChangeResourceRecordSets ListResourceRecordSets ListTagsForResources' },
      on: ZONES,
    },
  ],
  // This one names no controller. Source: github.com/eksctl-io/eksctl,
  // pkg/cfn/builder/iam_helper.go, at 99984adb6 of 2026-08-21.
  imageBuilder: 'AmazonEC2ContainerRegistryPowerUser',
} satisfies Record<string, readonly AllowStatement[] | string>;

export type WellKnownName = keyof typeof POLICIES;
export const WELL_KNOWN_NAMES = Object.keys(POLICIES) as WellKnownName[];

export function wellKnownPolicy(
  name: WellKnownName,
  partition: string,
): { arn: string } | { document: JsonObject } {
  const policy = POLICIES[name];
  if (typeof policy === 'string') return { arn: `arn:${partition}:iam::aws:policy/${policy}` };
  return { document: { Version: POLICY_VERSION, Statement: statementsOf(policy, partition) } };
}
