// Loopback stand-ins for an OIDC issuer and a token webhook, and JWTs made without jose.
import { constants, createPublicKey, generateKeyPairSync, randomUUID, sign } from 'node:crypto';
import { stringify } from 'yaml';
import { silentLogger } from '../src/core/log.js';
import { readBody, sendJson, sendText } from '../src/http/server/http.js';
import { listen } from '../src/http/server/listener.js';
import { createCertificate } from '../src/pki/certificate.js';
import { scratchFile } from './scratch.js';

export const inSeconds = (seconds) => Math.floor(Date.now() / 1000) + seconds;
export const encodePart = (value) => Buffer.from(JSON.stringify(value)).toString('base64url');

export function newKey(type = 'rsa', options = { modulusLength: 2048 }) {
  return { kid: randomUUID(), key: generateKeyPairSync(type, options).privateKey };
}
export const newEcKey = (namedCurve = 'P-256') => newKey('ec', { namedCurve });

export function signJwt(claims, { kid, key }, header = {}) {
  const { alg = key.asymmetricKeyType === 'rsa' ? 'RS256' : 'ES256' } = header;
  const input = `${encodePart({ alg, kid, ...header })}.${encodePart(claims)}`;
  const pss = { padding: constants.RSA_PKCS1_PSS_PADDING, saltLength: alg.slice(2) / 8 };
  const options = { key, dsaEncoding: 'ieee-p1363', ...(alg.startsWith('PS') && pss) };
  const digest = alg === 'EdDSA' ? null : `sha${alg.slice(2)}`;
  return `${input}.${sign(digest, Buffer.from(input), options).toString('base64url')}`;
}

export async function startHttps(handler, given) {
  const selfSigned = { commonName: 'loopback', hosts: ['127.0.0.1'], isCa: true };
  const keyPair = given ?? (await createCertificate({ ...selfSigned, lifetimeMs: 86_400_000 }));
  const options = { address: '127.0.0.1', port: 0, keyPair, handler, logger: silentLogger };
  const { url, close } = await listen({ ...options, http2: false });
  const caFile = scratchFile('ca.crt', keyPair.cert);
  return { url, ca: keyPair.cert, caFile, close: () => close(0) };
}

/** Every path under its URL is an issuer too, with the same keys. Its fields may be changed. */
export async function startIssuer(keys = [newKey()], keyPair = undefined) {
  const issuer = {
    keys,
    /** A status to answer everything with, or `reset`. */
    fault: undefined,
    discovery: {},
    /** Answers by path, as `[status, text]`. */
    documents: {},
    /** Redirects by path, as `[status, location]`. */
    redirects: {},
    requests: [],
    keyFetches: () => issuer.requests.filter(({ url }) => url === '/keys').length,
    token: (claims = {}, header = {}, key = issuer.keys[0]) =>
      signJwt(
        { iss: issuer.url, aud: 'kube', sub: 'ada', exp: inSeconds(600), ...claims },
        key,
        header,
      ),
  };
  const server = await startHttps(({ url, headers }, response) => {
    issuer.requests.push({ url, headers });
    const [, path] = /^(.*)\/\.well-known\/openid-configuration$/.exec(url) ?? [];
    if (issuer.fault === 'reset') return response.destroy();
    if (issuer.fault) return sendText(response, issuer.fault, 'down');
    const [status, location] = issuer.redirects[url] ?? [];
    if (location) return response.writeHead(status, { location }).end();
    if (issuer.documents[url]) return sendText(response, ...issuer.documents[url]);
    if (path !== undefined) {
      const document = { issuer: issuer.url + path, jwks_uri: `${issuer.url}/keys` };
      return sendJson(response, 200, { ...document, ...issuer.discovery });
    }
    if (url !== '/keys') return sendText(response, 404, 'not found');
    const jwks = issuer.keys.map(({ kid, key }) => ({
      kid,
      ...createPublicKey(key).export({ format: 'jwk' }),
    }));
    sendJson(response, 200, { keys: jwks });
  }, keyPair);
  return Object.assign(issuer, server);
}

/** Refuses every token but those given to `answer`. */
export async function startWebhook() {
  const answers = new Map();
  const calls = [];
  const server = await startHttps(async (request, response) => {
    const review = JSON.parse(await readBody(request, 1 << 20));
    calls.push({ url: request.url, headers: request.headers, review });
    const { reply, code } = answers.get(review.spec.token) ?? { reply: { status: {} }, code: 200 };
    sendJson(response, code, { apiVersion: review.apiVersion, kind: 'TokenReview', ...reply });
  });
  const cluster = {
    server: `${server.url}/review?dropped=1`,
    'certificate-authority': server.caFile,
  };
  const kubeconfig = {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name: 'hook', cluster }],
    users: [{ name: 'caller', user: { token: 'caller-token' } }],
    contexts: [{ name: 'hook', context: { cluster: 'hook', user: 'caller' } }],
    'current-context': 'hook',
  };
  function answer(reply, { code = 200, token = randomUUID() } = {}) {
    answers.set(token, { reply, code });
    return token;
  }
  return {
    ...server,
    configFile: scratchFile('webhook.kubeconfig', stringify(kubeconfig)),
    answer,
    accept: (user, options) => answer({ status: { authenticated: true, user } }, options),
    callsFor: (token) => calls.filter(({ review }) => review.spec.token === token),
  };
}
