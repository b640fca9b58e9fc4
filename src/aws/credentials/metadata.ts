// Container and instance credentials, never through a proxy. The SDK's providers cannot do as the
// AWS CLI does: fromInstanceMetadata takes its address from AWS_PROFILE's section, not --profile's,
// and fromHttp waits for ever on a reply that stalls, and reads one of any size.
import { setTimeout as sleep } from 'node:timers/promises';
import { backoffMs } from '../../core/backoff.js';
import { IamKubeError, messageOf } from '../../core/error.js';
import { parseJsonObject } from '../../core/json.js';
import { exchangeOnce } from '../../http/client/get.js';
import type { OutgoingRequest } from '../../http/client/origin.js';
import { hostOf, isLoopback } from '../../http/client/proxy.js';
import type { AwsCredentials } from '../identity.js';
import { partitionOfRegion } from '../partitions.js';
import type { AwsConfig } from './config.js';
import { credentialsIn } from './document.js';
import { endpointParamsOf } from './endpoints.js';
import { metadataIsDisabled, noCredentials } from './provider-chain.js';
import type { ContainerSource, LocatedCredentials } from './source.js';

/** The agents of ECS and of EKS Pod Identity. */
const CONTAINER_HOSTS = ['169.254.170.2', '169.254.170.23', 'fd00:ec2::23'];
const ROLES_PATH = 'meta-data/iam/security-credentials/';
const REGION_PATH = 'meta-data/placement/region';

type MetadataRequest = Pick<OutgoingRequest, 'method' | 'headers' | 'timeoutMs'>;

/** Gives the body of a 200 reply. No error repeats a body, which may hold a secret. */
async function fetchText(url: URL, request: MetadataRequest, attempts: number): Promise<string> {
  const options = { env: {}, connectTimeoutMs: request.timeoutMs };
  for (let attempt = 1; ; attempt++) {
    try {
      const reply = await exchangeOnce(url, options, { ...request, maxReplyBytes: 65_536 });
      if (reply.status === 200) return reply.body.toString();
      throw new Error(`status ${reply.status}`);
    } catch (error) {
      if (attempt >= attempts) throw error;
      await sleep(backoffMs(attempt, 100, 1000));
    }
  }
}

export async function containerCredentials(source: ContainerSource): Promise<AwsCredentials> {
  const failed = (problem: string): IamKubeError =>
    new IamKubeError('container-credentials-failed', `${source.label}: ${problem}`);
  const url = URL.parse(source.url);
  const local =
    url?.protocol === 'http:' && (isLoopback(hostOf(url)) || CONTAINER_HOSTS.includes(hostOf(url)));
  if (!url || !(local || url.protocol === 'https:')) {
    throw failed('the URL must be https, on loopback, or that of the ECS or EKS agent');
  }
  const { authorization } = source;
  const headers = { accept: 'application/json', ...(authorization && { authorization }) };
  const text = await fetchText(url, { headers, timeoutMs: 2000 }, 3).catch((error: unknown) => {
    throw failed(`${messageOf(error)}; check the agent, and the role of the task or pod`);
  });
  const credentials = credentialsIn(parseJsonObject(text), source.label, 'Token');
  if (!credentials) throw failed('the reply holds no credentials; check the URL');
  return credentials;
}

/** Starts an IMDSv2 session, and gives a reader of paths under `/latest/`. */
export async function openInstanceMetadata(
  config: AwsConfig,
): Promise<(path: string) => Promise<string>> {
  const ipv6 = config.get('ec2_metadata_service_endpoint_mode')?.value.toLowerCase() === 'ipv6';
  const endpoint =
    config.get('ec2_metadata_service_endpoint')?.value ??
    (ipv6 ? 'http://[fd00:ec2::254]' : 'http://169.254.169.254');
  const url = (path: string): URL => new URL(`${endpoint.replace(/\/$/, '')}/latest/${path}`);
  const timeoutMs = 1000 * (Number(config.get('metadata_service_timeout')?.value) || 1);
  const attempts = Number(config.get('metadata_service_num_attempts')?.value) || 1;

  const lifetime = { 'x-aws-ec2-metadata-token-ttl-seconds': '60' };
  let headers = {};
  try {
    const request = { method: 'PUT', headers: lifetime, timeoutMs };
    headers = { 'x-aws-ec2-metadata-token': await fetchText(url('api/token'), request, attempts) };
  } catch (error) {
    // A container behind a hop limit gets no token, yet may be allowed IMDSv1.
    if (config.isOn('ec2_metadata_v1_disabled')) throw error;
  }
  return (path) => fetchText(url(path), { headers, timeoutMs }, attempts);
}

export async function instanceCredentials(config: AwsConfig): Promise<LocatedCredentials> {
  let text: string;
  let region = '';
  try {
    const read = await openInstanceMetadata(config);
    text = await read(ROLES_PATH + (await read(ROLES_PATH)).trim());
    if (!endpointParamsOf(config).region) region = await read(REGION_PATH).catch(() => '');
  } catch (error) {
    throw noCredentials(config, `instance metadata gave none (${messageOf(error)})`);
  }
  const credentials = credentialsIn(parseJsonObject(text), 'instance metadata', 'Token');
  if (!credentials) throw noCredentials(config, "the instance's role could not be assumed");
  const isCommercial = (partitionOfRegion(region)?.id ?? 'aws') === 'aws';
  return isCommercial ? credentials : { ...credentials, instanceRegion: region };
}

/** The region of this EC2 instance, for servers that call EC2. */
export async function instanceRegion(config: AwsConfig): Promise<string | undefined> {
  if (metadataIsDisabled(config.settings.env)) return undefined;
  return openInstanceMetadata(config)
    .then((read) => read(REGION_PATH))
    .catch(() => undefined);
}
