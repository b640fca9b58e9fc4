import type { AllowStatement } from './statement.js';

const VOLUMES = 'ec2:*:*:volume/*';
const SNAPSHOTS = 'ec2:*:*:snapshot/*';
const COPY_SOURCES = 'ec2:*:*:volume/vol-*';
const EBS_TAG = 'ebs.csi.aws.com/cluster';
const CLAIM_TAG = 'kubernetes.io/created-for/pvc/name';
const TAGS_IT = { StringEquals: { [`aws:RequestTag/${EBS_TAG}`]: 'true' } };
const IS_TAGGED = { StringEquals: { [`ec2:ResourceTag/${EBS_TAG}`]: 'true' } };
const IS_FOR_A_CLAIM = { StringLike: { [`ec2:ResourceTag/${CLAIM_TAG}`]: '*' } };
const MANAGE = 'AttachVolume DeleteVolume DetachVolume ModifyVolume';

// Source: github.com/kubernetes-sigs/aws-ebs-csi-driver, docs/AmazonEBSCSIDriverPolicyV2.json,
// at 429e202e of 2026-08-19.
export const EBS_CSI_CONTROLLER: readonly AllowStatement[] = [
  {
    actions: {
      ec2: `DescribeAvailabilityZones DescribeInstances DescribeInstanceTypes DescribeSnapshots
        DescribeVolumes DescribeVolumesModifications DescribeVolumeStatus`,
    },
  },
  { actions: { ec2: 'AttachVolume DetachVolume' }, on: 'ec2:*:*:instance/*' },
  { actions: { ec2: 'CopyVolumes CreateVolume' }, on: VOLUMES, when: TAGS_IT },
  { actions: { ec2: `${MANAGE} CreateSnapshot` }, on: VOLUMES, when: IS_TAGGED },
  { actions: { ec2: MANAGE }, on: VOLUMES, when: IS_FOR_A_CLAIM },
  { actions: { ec2: 'CopyVolumes' }, on: COPY_SOURCES, when: IS_TAGGED },
  { actions: { ec2: 'CopyVolumes' }, on: COPY_SOURCES, when: IS_FOR_A_CLAIM },
  { actions: { ec2: 'CreateSnapshot' }, on: SNAPSHOTS, when: TAGS_IT },
  {
    actions: { ec2: 'CreateVolume DeleteSnapshot EnableFastSnapshotRestores LockSnapshot' },
    on: SNAPSHOTS,
    when: IS_TAGGED,
  },
  {
    actions: { ec2: 'CreateTags' },
    on: `${VOLUMES} ${SNAPSHOTS}`,
    when: {
      StringEquals: { 'ec2:CreateAction': ['CreateVolume', 'CreateSnapshot', 'CopyVolumes'] },
    },
  },
  {
    actions: { ec2: 'CreateTags DeleteTags' },
    on: VOLUMES,
    when: {
      ...IS_TAGGED,
      Null: { 'aws:TagKeys': 'false' },
      'ForAllValues:StringNotEquals': { 'aws:TagKeys': [EBS_TAG, `${EBS_TAG}-name`, CLAIM_TAG] },
    },
  },
];

const EFS_TAG = 'efs.csi.aws.com/cluster';

// Source: github.com/kubernetes-sigs/aws-efs-csi-driver, docs/iam-policy-example.json,
// at a4fc6760 of 2026-07-24.
export const EFS_CSI_CONTROLLER: readonly AllowStatement[] = [
  {
    actions: {
      ec2: 'DescribeAvailabilityZones',
      elasticfilesystem: 'DescribeAccessPoints DescribeFileSystems DescribeMountTargets',
      s3files: 'ListAccessPoints ListFileSystems',
    },
  },
  {
    actions: { elasticfilesystem: 'CreateAccessPoint', s3files: 'CreateAccessPoint' },
    when: { StringLike: { [`aws:RequestTag/${EFS_TAG}`]: 'true' } },
  },
  {
    actions: { elasticfilesystem: 'TagResource', s3files: 'TagResource' },
    when: { StringLike: { [`aws:ResourceTag/${EFS_TAG}`]: 'true' } },
  },
  {
    actions: { elasticfilesystem: 'DeleteAccessPoint', s3files: 'DeleteAccessPoint' },
    when: { StringEquals: { [`aws:ResourceTag/${EFS_TAG}`]: 'true' } },
  },
];
