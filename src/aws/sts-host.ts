import { type Partition, partitionOfRegion } from './partitions.js';

export const GLOBAL_STS_HOST = 'sts.amazonaws.com';
/** The region that requests to the global host are signed for. */
export const GLOBAL_STS_REGION = 'us-east-1';

export interface HostVariant {
  fips?: boolean;
  dualStack?: boolean;
}

/** The STS host of a region, or undefined if the name fits no partition. */
export function stsHost(region: string, { fips, dualStack }: HostVariant = {}): string | undefined {
  const partition = partitionOfRegion(region);
  if (!partition) return undefined;
  // GovCloud's ordinary hosts are its FIPS hosts.
  const service = fips && (dualStack || partition.id !== 'aws-us-gov') ? 'sts-fips' : 'sts';
  return `${service}.${region}.${dualStack ? partition.dualStackSuffix : partition.suffix}`;
}

/**
 * The region and partition that an STS host serves, or undefined for any other host. A host passes
 * only if `stsHost` would build it: `sts.ANYTHING.amazonaws.com` also fits S3 buckets.
 */
export function parseStsHost(host: string): { region: string; partition: Partition } | undefined {
  const region = host === GLOBAL_STS_HOST ? GLOBAL_STS_REGION : (host.split('.', 2)[1] ?? '');
  const partition = partitionOfRegion(region);
  if (!partition) return undefined;
  const variant = {
    fips: host.startsWith('sts-fips.'),
    dualStack: host.endsWith(partition.dualStackSuffix),
  };
  const genuine = host === GLOBAL_STS_HOST || host === stsHost(region, variant);
  return genuine ? { region, partition } : undefined;
}
