// Checks a signature by signing the same request again with the AWS SDK's signer, which shares no
// code with aws-token/issue/sign.ts.
import { hash } from 'node:crypto';
import { Sha256 } from '@smithy/core/checksum';
import { SignatureV4 } from '@smithy/signature-v4';
import { partitionOfRegion } from '../../aws/partitions.js';
import { parseStsHost } from '../../aws/sts-host.js';
import { amzDate, parseAmzDate } from '../../aws-token/format.js';
import type { Request } from '../../http/server/http.js';
import { type CallerIdentity, type Keyring, unknownKey } from './keyring.js';
import { AwsError } from './protocol.js';

const MAX_SKEW_MS = 15 * 60_000;
const AUTHORIZATION = /^(\S+) Credential=([^,]+), ?SignedHeaders=([^,]+), ?Signature=(\w+)$/;

/** What a request says of its own signature, from its query or its headers. */
interface Claim {
  presigned: boolean;
  accessKeyId: string;
  region: string;
  scope: string;
  signedAtMs: number;
  signedHeaders: string[];
  signature: string;
  sessionToken: string | undefined;
}

export interface SignedRequest {
  request: Request;
  url: URL;
  body: Buffer;
}

/** Who signed a request. Throws what STS would if that cannot be shown. */
export async function authenticate(
  signed: SignedRequest,
  service: string,
  keyring: Keyring,
  nowMs: number,
): Promise<CallerIdentity & { accessKeyId: string; region: string }> {
  const claim = readClaim(signed);
  checkScope(claim, service, signed.request.headers.host ?? '');
  checkTime(claim.signedAtMs, nowMs);
  const { caller, secretAccessKey } = keyring.lookUp(claim.accessKeyId, claim.sessionToken, nowMs);
  if (partitionOfRegion(claim.region)?.id !== caller.principal.partition) throw unknownKey();
  if ((await signAgain(signed, claim, service, secretAccessKey)) !== claim.signature) {
    throw mismatch(
      'The request signature we calculated does not match the signature you provided.',
    );
  }
  return { ...caller, accessKeyId: claim.accessKeyId, region: claim.region };
}

function readClaim({ request: { headers }, url: { searchParams } }: SignedRequest): Claim {
  const presigned = searchParams.has('X-Amz-Algorithm');
  if (!presigned && !headers.authorization) {
    throw new AwsError(
      403,
      'MissingAuthenticationToken',
      'Request is missing Authentication Token',
    );
  }
  const field = (name: string): string | undefined =>
    (presigned ? searchParams.get(name) : headers[name.toLowerCase()])?.toString();
  const [algorithm, credential, signedHeaders, signature] = presigned
    ? ['Algorithm', 'Credential', 'SignedHeaders', 'Signature'].map((name) =>
        field(`X-Amz-${name}`),
      )
    : (AUTHORIZATION.exec(headers.authorization ?? '')?.slice(1) ?? []);
  const signedAtMs = parseAmzDate(field('X-Amz-Date') ?? '');
  const [accessKeyId = '', ...scope] = credential?.split('/') ?? [];
  const names = signedHeaders?.split(';') ?? [];

  const expires = !presigned || /^\d{1,5}$/.test(field('X-Amz-Expires') ?? '');
  const complete = algorithm === 'AWS4-HMAC-SHA256' && scope.length === 4 && names.includes('host');
  if (!complete || !expires || !signature || signedAtMs === undefined) {
    throw new AwsError(400, 'IncompleteSignature', 'The request signature is malformed.');
  }
  return {
    presigned,
    accessKeyId,
    region: scope[1] ?? '',
    scope: scope.join('/'),
    signedAtMs,
    signedHeaders: names,
    signature,
    sessionToken: field('X-Amz-Security-Token'),
  };
}

function checkScope({ region, scope, signedAtMs }: Claim, service: string, host: string): void {
  // Addressed by its own loopback name, the sandbox stands for every region.
  if (!partitionOfRegion(region) || region !== (parseStsHost(host)?.region ?? region)) {
    throw mismatch('Credential should be scoped to a valid region.');
  }
  if (scope !== `${amzDate(signedAtMs).slice(0, 8)}/${region}/${service}/aws4_request`) {
    throw mismatch(
      `Credential should be scoped to the request's date and to the service '${service}'.`,
    );
  }
}

function checkTime(signedAtMs: number, nowMs: number): void {
  const [signed, now] = [amzDate(signedAtMs), amzDate(nowMs)];
  if (signedAtMs < nowMs - MAX_SKEW_MS) {
    const limit = `${amzDate(nowMs - MAX_SKEW_MS)} (${now} - 15 min.)`;
    throw mismatch(`Signature expired: ${signed} is now earlier than ${limit}`);
  }
  if (signedAtMs > nowMs + MAX_SKEW_MS) {
    const limit = `${amzDate(nowMs + MAX_SKEW_MS)} (${now} + 15 min.)`;
    throw mismatch(`Signature not yet current: ${signed} is still later than ${limit}`);
  }
}

async function signAgain(
  { request, url, body }: SignedRequest,
  { presigned, accessKeyId, region, signedAtMs, signedHeaders }: Claim,
  service: string,
  secretAccessKey: string,
): Promise<string | undefined> {
  const headers = Object.fromEntries(
    signedHeaders.map((name) => [name, `${request.headers[name] ?? ''}`]),
  );
  // The signer would take this header's word for the body.
  if ('x-amz-content-sha256' in headers) headers['x-amz-content-sha256'] = hash('sha256', body);
  const { searchParams } = url;
  const query = Object.fromEntries(
    [...searchParams.keys()].map((name) => [name, searchParams.getAll(name)]),
  );
  const unsigned = {
    method: request.method ?? '',
    protocol: url.protocol,
    hostname: url.hostname,
    path: url.pathname,
    query,
    headers,
    body,
  };

  const credentials = { accessKeyId, secretAccessKey };
  const signer = new SignatureV4({
    service,
    region,
    credentials,
    sha256: Sha256,
    applyChecksum: false,
  });
  const names = new Set(signedHeaders);
  const options = {
    signingDate: new Date(signedAtMs),
    signableHeaders: names,
    unhoistableHeaders: names,
  };
  if (!presigned) return (await signer.sign(unsigned, options)).headers.authorization?.slice(-64);
  const expiresIn = Number(searchParams.get('X-Amz-Expires'));
  return (await signer.presign(unsigned, { ...options, expiresIn })).query?.[
    'X-Amz-Signature'
  ]?.toString();
}

function mismatch(message: string): AwsError {
  return new AwsError(403, 'SignatureDoesNotMatch', message);
}
