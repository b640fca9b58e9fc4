import { once } from 'node:events';
import { ServerResponse } from 'node:http';
import { Agent } from 'node:https';
import { connect } from 'node:net';
import { expect, onTestFinished, test, vi } from 'vitest';
import { send } from '../../../test-support/https.js';
import { createLogger, silentLogger } from '../../core/log.js';
import { denied } from '../../core/verdict.js';
import { Origin } from '../../http/client/origin.js';
import { createCertificate } from '../../pki/certificate.js';
import { startTokenReviewServer } from './server.js';

test('the audit line is written before the reply is sent', async () => {
  const address = '127.0.0.1';
  const keyPair = await createCertificate({
    commonName: 'a',
    hosts: [address],
    lifetimeMs: 60_000,
  });
  const write = vi.fn();
  const reply = vi.spyOn(ServerResponse.prototype, 'writeHead');
  onTestFinished(() => reply.mockRestore());
  const authenticator = { name: 'fake', authenticateToken: async () => denied('revoked', 'no') };
  const logger = createLogger({ write });
  const server = await startTokenReviewServer({ authenticator, address, port: 0, keyPair, logger });
  onTestFinished(() => server.close(0));
  const client = new Origin(new URL(server.url), { env: {}, tls: { ca: keyPair.cert } });
  onTestFinished(() => client.close());

  const limits = { timeoutMs: 10_000, maxReplyBytes: 1000 };
  await client.exchange({ method: 'POST', path: '/authenticate', body: '{"spec":{}}', ...limits });
  expect(write).toHaveBeenCalledExactlyOnceWith(expect.stringContaining('access denied'));
  expect(write).toHaveBeenCalledBefore(reply);
});

test('idle connections push out one that has brought only bad tokens, and not one with a good token', async () => {
  const address = '127.0.0.1';
  const keyPair = await createCertificate({
    commonName: 'a',
    hosts: [address],
    lifetimeMs: 60_000,
  });
  // Half of this has room for ten connections.
  const limit = vi.spyOn(process, 'constrainedMemory').mockReturnValue(4 * 1024 * 1024);
  onTestFinished(() => limit.mockRestore());
  const user = { username: 'ada', uid: '', groups: [], extra: {} };
  const authenticateToken = async (token) =>
    token === 'good' ? { kind: 'authenticated', method: 'fake', user } : denied('revoked', 'no');
  const authenticator = { name: 'fake', authenticateToken };
  const server = await startTokenReviewServer({
    authenticator,
    address,
    port: 0,
    keyPair,
    logger: silentLogger,
  });
  onTestFinished(() => server.close(0));
  async function connectionAfter(token) {
    const agent = new Agent({ keepAlive: true, ca: keyPair.cert });
    const freed = once(agent, 'free');
    const body = JSON.stringify({ spec: { token } });
    await send(`${server.url}/authenticate`, { agent, method: 'POST', body });
    return (await freed)[0];
  }

  const [good, bad] = [await connectionAfter('good'), await connectionAfter('bad')];
  for (let n = 0; n < 20; n++) connect(server.port, address).on('error', () => {});
  await vi.waitFor(() => expect(bad.destroyed).toBe(true), 5000);
  expect(good.destroyed).toBe(false);
});
