// Source: github.com/kubernetes-sigs/aws-load-balancer-controller, docs/install/iam_policy.json
// and its variants for the other partitions, at 225f44568 of 2026-08-17.
import type { AllowStatement } from './statement.js';

const ELB = 'elasticloadbalancing';
const REQUEST_TAG = 'aws:RequestTag/elbv2.k8s.aws/cluster';
const TAGS_IT = { [REQUEST_TAG]: 'false' };
const IS_TAGGED = { 'aws:ResourceTag/elbv2.k8s.aws/cluster': 'false' };
const KEEPS_ITS_TAG = { [REQUEST_TAG]: 'true', ...IS_TAGGED };

const SECURITY_GROUPS = 'ec2:*:*:security-group/*';
const TARGET_GROUPS = `${ELB}:*:*:targetgroup/*/*`;
const BALANCERS = `${ELB}:*:*:loadbalancer/net/*/* ${ELB}:*:*:loadbalancer/app/*/*`;
const LISTENERS = `${ELB}:*:*:listener/net/*/*/* ${ELB}:*:*:listener/app/*/*/*`;
const RULES = `${ELB}:*:*:listener-rule/net/*/*/* ${ELB}:*:*:listener-rule/app/*/*/*`;
const WEB_ACLS = 'GetWebACL GetWebACLForResource AssociateWebACL DisassociateWebACL';

export const LOAD_BALANCER_CONTROLLER: readonly AllowStatement[] = [
  {
    actions: {
      acm: 'DescribeCertificate ListCertificates',
      'cognito-idp': 'DescribeUserPoolClient',
      ec2: `AuthorizeSecurityGroupIngress CreateSecurityGroup DescribeAccountAttributes
        DescribeAddresses DescribeAvailabilityZones DescribeCoipPools DescribeInstances
        DescribeInternetGateways DescribeIpamPools DescribeNetworkInterfaces DescribeRouteTables
        DescribeSecurityGroups DescribeSubnets DescribeTags DescribeVpcPeeringConnections
        DescribeVpcs GetCoipPoolUsage GetSecurityGroupsForVpc RevokeSecurityGroupIngress`,
      [ELB]: `AddListenerCertificates CreateListener CreateRule DeleteListener DeleteRule
        DescribeListenerCertificates DescribeListeners DescribeLoadBalancerAttributes
        DescribeLoadBalancers DescribeRules DescribeSSLPolicies DescribeTags
        DescribeTargetGroupAttributes DescribeTargetGroups DescribeTargetHealth ModifyListener
        ModifyRule RemoveListenerCertificates SetRulePriorities SetWebAcl`,
      iam: 'GetServerCertificate ListServerCertificates',
      shield: 'CreateProtection DeleteProtection DescribeProtection GetSubscriptionState',
      'waf-regional': WEB_ACLS,
      wafv2: WEB_ACLS,
    },
  },
  {
    actions: { iam: 'CreateServiceLinkedRole' },
    when: { StringEquals: { 'iam:AWSServiceName': `${ELB}.amazonaws.com` } },
  },
  { actions: { [ELB]: 'CreateLoadBalancer CreateTargetGroup' }, when: { Null: TAGS_IT } },
  {
    actions: {
      ec2: 'DeleteSecurityGroup',
      [ELB]: `DeleteLoadBalancer DeleteTargetGroup ModifyIpPools ModifyLoadBalancerAttributes
        ModifyTargetGroup ModifyTargetGroupAttributes SetIpAddressType SetSecurityGroups SetSubnets`,
    },
    when: { Null: IS_TAGGED },
  },
  { actions: { [ELB]: 'DeregisterTargets RegisterTargets' }, on: TARGET_GROUPS },
  {
    actions: { ec2: 'CreateTags' },
    on: SECURITY_GROUPS,
    when: { StringEquals: { 'ec2:CreateAction': 'CreateSecurityGroup' }, Null: TAGS_IT },
  },
  { actions: { ec2: 'CreateTags DeleteTags' }, on: SECURITY_GROUPS, when: { Null: KEEPS_ITS_TAG } },
  {
    actions: { [ELB]: 'AddTags' },
    on: `${TARGET_GROUPS} ${BALANCERS}`,
    when: {
      StringEquals: { [`${ELB}:CreateAction`]: ['CreateTargetGroup', 'CreateLoadBalancer'] },
      Null: TAGS_IT,
    },
  },
  {
    actions: { [ELB]: 'AddTags RemoveTags' },
    on: `${TARGET_GROUPS} ${BALANCERS}`,
    when: { Null: KEEPS_ITS_TAG },
  },
  { actions: { [ELB]: 'AddTags RemoveTags' }, on: `${LISTENERS} ${RULES}` },
  {
    actions: {
      [ELB]: 'DescribeCapacityReservation DescribeListenerAttributes DescribeTrustStores',
    },
    notIsolated: true,
  },
  {
    actions: { [ELB]: 'ModifyCapacityReservation ModifyListenerAttributes' },
    when: { Null: IS_TAGGED },
    notIsolated: true,
  },
];
