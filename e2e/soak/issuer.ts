import { randomUUID } from 'node:crypto';
import { exportJWK, generateKeyPair, SignJWT } from 'jose';
import { silentLogger } from '../../src/core/log.js';
import { sendJson } from '../../src/http/server/http.js';
import { listen } from '../../src/http/server/listener.js';
import { freePort } from '../../src/sandbox/child.js';

export async function newSigningKey() {
  const { privateKey, publicKey } = await generateKeyPair('ES256');
  return { privateKey, jwk: { ...(await exportJWK(publicKey)), kid: randomUUID() } };
}

/** An OIDC issuer that publishes `currentKey()`, and can be stopped and started on its port. */
export async function startIssuer(keyPair, currentKey) {
  const port = await freePort();
  const url = `https://127.0.0.1:${port}`;
  const handler = (request, response) =>
    sendJson(
      response,
      200,
      request.url === '/keys'
        ? { keys: [currentKey().jwk] }
        : { issuer: url, jwks_uri: `${url}/keys` },
    );
  let listener;
  const issuer = {
    url,
    sign: ({ privateKey, jwk }, claims) =>
      new SignJWT({
        iss: url,
        aud: 'kubernetes',
        exp: Math.floor(Date.now() / 1000) + 600,
        ...claims,
      })
        .setProtectedHeader({ alg: 'ES256', kid: jwk.kid })
        .sign(privateKey),
    async start() {
      listener = await listen({
        address: '127.0.0.1',
        port,
        keyPair,
        handler,
        logger: silentLogger,
      });
    },
    stop: () => listener.close(0),
  };
  await issuer.start();
  return issuer;
}
