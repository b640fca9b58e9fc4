import type { AwsCredentials } from '../identity.js';
import { parseExpiration } from './source.js';

export type JsonObject = Readonly<Record<string, unknown>>;

/** The parser's own error is dropped, as it quotes the text, which may hold a secret. */
export function jsonObject(text: string | undefined): JsonObject | undefined {
  try {
    const value: unknown = JSON.parse(text?.trim() ?? '');
    return typeof value === 'object' && value !== null ? (value as JsonObject) : undefined;
  } catch {
    return undefined;
  }
}

export function textIn(document: JsonObject | undefined, key: string): string | undefined {
  const value = document?.[key];
  return typeof value === 'string' && value !== '' ? value : undefined;
}

/** Reads what a credential_process, a container or instance metadata gives. */
export function credentialsIn(
  document: JsonObject | undefined,
  from: string,
): AwsCredentials | undefined {
  const accessKeyId = textIn(document, 'AccessKeyId');
  const secretAccessKey = textIn(document, 'SecretAccessKey');
  if (!accessKeyId || !secretAccessKey) return undefined;
  const sessionToken = textIn(document, 'SessionToken') ?? textIn(document, 'Token');
  const expiration = parseExpiration(document?.Expiration, from);
  return { accessKeyId, secretAccessKey, sessionToken, expiration };
}
