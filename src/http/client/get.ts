import { Origin, type OriginOptions, type OutgoingRequest, type Reply } from './origin.js';

const LIMITS = { timeoutMs: 5000, maxReplyBytes: 1024 * 1024 };

/** One request to `url`, on a connection of its own. */
export async function exchangeOnce(
  url: URL,
  options: OriginOptions,
  request: Omit<OutgoingRequest, 'path'>,
): Promise<Reply> {
  const origin = new Origin(url, options);
  try {
    return await origin.exchange({ ...request, path: url.pathname + url.search });
  } finally {
    await origin.close();
  }
}

/** Gets small documents that are needed seldom. */
export function httpsGetter(
  options: OriginOptions,
): (url: URL, headers?: Record<string, string>) => Promise<Reply> {
  return (url, headers) =>
    exchangeOnce(url, options, { ...LIMITS, headers: { 'user-agent': 'iamkube', ...headers } });
}
