// What the issuer and the verifier of a token must agree on.
import { IamKubeError } from '../core/error.js';
import { quote } from '../core/quote.js';

export const TOKEN_PREFIX = 'k8s-aws-v1.';
/** Signed but never sent with the token: the verifier supplies its own cluster's ID. */
export const CLUSTER_HEADER = 'x-k8s-aws-id';
/** STS accepts a signature this far either side of X-Amz-Date, whatever X-Amz-Expires says. */
export const TOKEN_LIFETIME_MS = 15 * 60_000;
export const MAX_TOKEN_BYTES = 16 * 1024;
/** The most that aws-iam-authenticator accepts. */
export const GO_MAX_TOKEN_BYTES = 4096;

const AMZ_DATE = /^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)Z$/;

/** A cluster ID travels in a signed header, where SigV4 would trim or fold any other text. */
export function isClusterId(text: string): boolean {
  return text.length <= 1024 && /^[!-~]+( [!-~]+)*$/.test(text);
}

export function checkClusterId(clusterId: string): void {
  if (typeof clusterId === 'string' && isClusterId(clusterId)) return;
  const message = `the cluster ID ${quote(`${clusterId}`)} must be printable ASCII, with no space at either end`;
  throw new IamKubeError('usage', message);
}

/** Percent-encodes a query value as SigV4 does. */
export function encodeValue(text: string): string {
  const hex = (c: string): string => `%${c.charCodeAt(0).toString(16).toUpperCase()}`;
  return encodeURIComponent(text).replace(/[!'()*]/g, hex);
}

/** The form of X-Amz-Date, such as 20270102T030405Z. */
export function amzDate(ms: number): string {
  return new Date(ms).toISOString().replace(/[-:]|\.\d+/g, '');
}

/** The inverse of `amzDate`. A date that does not exist gives undefined. */
export function parseAmzDate(text: string): number | undefined {
  const [, year, month, day, hour, minute, second] = AMZ_DATE.exec(text) ?? [];
  const ms = year ? Date.parse(`${year}-${month}-${day}T${hour}:${minute}:${second}Z`) : Number.NaN;
  // Date.parse rolls 30 February, and hour 24, over into the next day.
  return new Date(ms).getUTCDate() === Number(day) ? ms : undefined;
}
