import { STSClient } from '@aws-sdk/client-sts';
import { expect, test } from 'vitest';
import { PARTITIONS } from './partitions.js';
import { parseStsHost, stsHost } from './sts-host.js';

const { endpointProvider } = new STSClient({ region: 'us-east-1' }).config;
const variants = PARTITIONS.flatMap(({ id, defaultRegion }) =>
  [false, true].flatMap((fips) =>
    [false, true].map((dualStack) => [id, defaultRegion, fips, dualStack]),
  ),
);

test.each(variants)(
  "%s %s, FIPS %s, dual-stack %s: the SDK's host",
  (id, region, fips, dualStack) => {
    const { url } = endpointProvider({ Region: region, UseFIPS: fips, UseDualStack: dualStack });
    expect(stsHost(region, { fips, dualStack })).toBe(url.host);
    expect(parseStsHost(url.host)).toMatchObject({ region, partition: { id } });
  },
);

test.each([
  'sts.s3.amazonaws.com',
  'sts.s3-website-us-east-1.amazonaws.com',
  'sts.us-east-1.elb.amazonaws.com',
  'sts.cn-north-1.amazonaws.com',
  'sts.amazonaws.com.cn',
  'sts-fips.amazonaws.com',
  'xsts.us-east-1.amazonaws.com',
  'sts.us-east-1.example-api.aws',
  'STS.us-east-1.amazonaws.com',
])('%s is no STS host', (host) => {
  expect(parseStsHost(host)).toBeUndefined();
});
