export interface Partition {
  readonly id: string;
  /** Matches the whole of a region's name. */
  readonly regions: RegExp;
  readonly suffix: string;
  readonly dualStackSuffix: string;
  /** Where to sign when nothing names a region. */
  readonly defaultRegion: string;
}

// The SDK's own patterns end in `\w+-\d+`. Ours are narrower, as they decide whom we trust.
function partition(
  id: string,
  prefixes: string,
  suffix: string,
  dualStackSuffix: string,
  defaultRegion: string,
): Partition {
  const regions = new RegExp(`^(?:${prefixes})-[a-z]{1,20}-\\d{1,2}$`);
  return { id, regions, suffix, dualStackSuffix, defaultRegion };
}

// biome-ignore format: a table
export const PARTITIONS: readonly Partition[] = [
  partition('aws', 'us|eu|ap|sa|ca|me|af|il|mx', 'amazonaws.com', 'api.aws', 'us-east-1'),
  partition('aws-us-gov', 'us-gov', 'amazonaws.com', 'api.aws', 'us-gov-west-1'),
  partition('aws-cn', 'cn', 'amazonaws.com.cn', 'api.amazonwebservices.com.cn', 'cn-northwest-1'),
  partition('aws-eusc', 'eusc-de', 'amazonaws.eu', 'api.amazonwebservices.eu', 'eusc-de-east-1'),
  partition('aws-iso', 'us-iso', 'c2s.ic.gov', 'api.aws.ic.gov', 'us-iso-east-1'),
  partition('aws-iso-b', 'us-isob', 'sc2s.sgov.gov', 'api.aws.scloud', 'us-isob-east-1'),
  partition('aws-iso-e', 'eu-isoe', 'cloud.adc-e.uk', 'api.cloud-aws.adc-e.uk', 'eu-isoe-west-1'),
  partition('aws-iso-f', 'us-isof', 'csp.hci.ic.gov', 'api.aws.hci.ic.gov', 'us-isof-south-1'),
];

export function partitionById(id: string): Partition | undefined {
  return PARTITIONS.find((candidate) => candidate.id === id);
}

export function partitionOfRegion(region: string): Partition | undefined {
  return PARTITIONS.find((candidate) => candidate.regions.test(region));
}
