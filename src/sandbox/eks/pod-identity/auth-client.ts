// The agent's call to EKS Auth. It is signed and sent like any other, so the controls apply to it.
import { Sha256 } from '@smithy/core/checksum';
import { SignatureV4 } from '@smithy/signature-v4';
import { exchangeOnce } from '../../../http/client/get.js';
import { sessionArnOf } from '../../sts/keyring.js';
import { AwsError } from '../../sts/protocol.js';
import type { Sts } from '../../sts/server.js';
import { NODE_SESSION } from '../sample.js';
import { AUTH_PATH_END } from './auth.js';

const LIMITS = { timeoutMs: 30_000, maxReplyBytes: 64 * 1024 };

interface AuthTarget {
  readonly url: string;
  readonly sts: Sts;
  readonly region: string;
  readonly clusterName: string;
}

export interface AuthReply {
  readonly assumedRoleUser: { readonly arn: string };
  readonly credentials: {
    readonly accessKeyId: string;
    readonly secretAccessKey: string;
    readonly sessionToken: string;
    /** In seconds since the epoch. */
    readonly expiration: number;
  };
}

/** Calls as the role `node`. A refusal is worded as the real agent words it. */
export async function assumeRoleForPodIdentity(
  { url, sts, region, clusterName }: AuthTarget,
  token: string,
): Promise<AuthReply> {
  const credentials = sts.credentialsFor(sessionArnOf(sts.account, 'node', NODE_SESSION));
  const endpoint = new URL(`/clusters/${clusterName}${AUTH_PATH_END}`, url);
  const request = { method: 'POST', body: JSON.stringify({ token }) };
  const { protocol, hostname, host, pathname: path } = endpoint;
  const signer = new SignatureV4({ service: 'eks-auth', region, credentials, sha256: Sha256 });
  const { headers } = await signer.sign(
    { ...request, protocol, hostname, path, headers: { host } },
    { signingDate: new Date(Date.now() + sts.clockOffsetMs) },
  );

  const reply = await exchangeOnce(endpoint, { env: {} }, { ...request, ...LIMITS, headers });
  const body = JSON.parse(reply.body.toString());
  if (reply.status === 200) return body;
  const { 'x-amzn-requestid': id, 'x-amzn-errortype': code } = reply.headers;
  const fault = reply.status < 500 ? 'client' : 'server';
  const message = `[${id}]: (${code}): ${body.message}, fault: ${fault}`;
  throw new AwsError(reply.status, `${code}`, message);
}
