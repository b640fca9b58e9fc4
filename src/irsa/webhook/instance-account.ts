import { isAccountId } from '../../aws/arn.js';
import { partitionOfRegion } from '../../aws/partitions.js';
import type { Env } from '../../files/env.js';
import { parseJsonObject } from '../../files/json.js';
import { Origin } from '../../net/origin.js';
import { IamKubeError, messageOf } from '../../verdict/error.js';

const LIMITS = { timeoutMs: 3000, maxReplyBytes: 64 * 1024 };

/** The start of a role's ARN in this EC2 instance's account, read from its metadata (IMDSv2). */
export async function instanceRoleArnPrefix(env: Env): Promise<string> {
  let origin: Origin | undefined;
  try {
    if (env.AWS_EC2_METADATA_DISABLED?.toLowerCase() === 'true') {
      throw new Error('AWS_EC2_METADATA_DISABLED is set');
    }
    // The service is link-local, so no proxy applies.
    origin = new Origin(new URL(endpointOf(env)), { env: {} });
    const token = await fetchText(origin, 'PUT', '/latest/api/token', {
      'x-aws-ec2-metadata-token-ttl-seconds': '60',
    });
    const document = await fetchText(origin, 'GET', '/latest/dynamic/instance-identity/document', {
      'x-aws-ec2-metadata-token': token,
    });
    const { accountId, region } = parseJsonObject(document) ?? {};
    const partition = partitionOfRegion(`${region}`);
    if (!isAccountId(`${accountId}`) || !partition) {
      throw new Error('the identity document has no account ID and known region');
    }
    return `arn:${partition.id}:iam::${accountId}:role/`;
  } catch (cause) {
    const message = `cannot read instance metadata: ${messageOf(cause)}`;
    throw new IamKubeError('irsa-metadata-failed', message, { cause });
  } finally {
    await origin?.close();
  }
}

function endpointOf(env: Env): string {
  const isIpv6 = env.AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE?.toLowerCase() === 'ipv6';
  const standard = isIpv6 ? 'http://[fd00:ec2::254]' : 'http://169.254.169.254';
  return env.AWS_EC2_METADATA_SERVICE_ENDPOINT || standard;
}

async function fetchText(
  origin: Origin,
  method: string,
  path: string,
  headers: Record<string, string>,
): Promise<string> {
  const { status, body } = await origin.exchange({ method, path, headers, ...LIMITS });
  if (status !== 200) throw new Error(`${path} answered ${status}`);
  return body.toString();
}
