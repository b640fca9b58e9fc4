// Trust: no header of the caller's. Whatever could name an identity, frame a message or steer a
// connection is removed here, before the proxy adds its own (CVE-2021-31999).
import { protocolsWithoutToken } from '../../authn/bearer.js';

/** Names in lower case. An array is sent as one line for each value. */
export type HeaderFields = Record<string, string | string[]>;

const HOP_BY_HOP = new Set([
  'connection',
  'http2-settings',
  'keep-alive',
  'proxy-authenticate',
  'proxy-authorization',
  'proxy-connection',
  'te',
  'trailer',
  'transfer-encoding',
  'upgrade',
]);
/** The proxy sets these itself. Node has already answered `expect`. */
const SET_BY_PROXY = new Set(['audit-id', 'authorization', 'content-length', 'expect', 'host']);
/** HTTP/2's pseudo-headers, and `__proto__`, which would change the prototype of `HeaderFields`. */
const NOT_A_HEADER = /^(:|__proto__$)/;
/** Some gateways read an underscore as a hyphen. */
const IDENTITY = /^(impersonate|x[-_]remote)[-_]/;

/** The caller's headers that may go upstream, from Node's flat list of names and values. */
export function requestHeaders(raw: readonly string[]): HeaderFields {
  const headers: HeaderFields = {};
  let connection = '';
  for (let index = 0; index < raw.length; index += 2) {
    const name = raw[index]?.toLowerCase() ?? '';
    let value = raw[index + 1] ?? '';
    if (name === 'connection') connection += `,${value}`;
    if (HOP_BY_HOP.has(name) || SET_BY_PROXY.has(name)) continue;
    if (NOT_A_HEADER.test(name) || IDENTITY.test(name)) continue;
    if (name === 'sec-websocket-protocol') {
      value = protocolsWithoutToken(value).join(', ');
      if (value === '') continue;
    }
    append(headers, name, value);
  }
  // HTTP/2 may split the cookie header, and HTTP/1.1 may not.
  if (Array.isArray(headers.cookie)) headers.cookie = headers.cookie.join('; ');
  for (const name of namesIn(connection)) delete headers[name];
  return headers;
}

/** The upstream's headers that may go to the caller. */
export function responseHeaders(received: Partial<HeaderFields>): HeaderFields {
  const named = namesIn(`${received.connection ?? ''}`);
  const headers: HeaderFields = {};
  for (const name in received) {
    const value = received[name];
    if (value === undefined || HOP_BY_HOP.has(name) || NOT_A_HEADER.test(name)) continue;
    if (!named.includes(name)) headers[name] = value;
  }
  return headers;
}

function append(headers: HeaderFields, name: string, value: string): void {
  const earlier = Object.hasOwn(headers, name) ? headers[name] : undefined;
  if (Array.isArray(earlier)) earlier.push(value);
  else headers[name] = earlier === undefined ? value : [earlier, value];
}

function namesIn(connection: string): string[] {
  if (connection === '') return [];
  return connection.split(',').map((name) => name.trim().toLowerCase());
}
