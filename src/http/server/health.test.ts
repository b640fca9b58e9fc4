import { expect, onTestFinished, test } from 'vitest';
import { silentLogger } from '../../core/log.js';
import { healthHandler } from './health.js';
import { sendText } from './http.js';
import { listen } from './listener.js';
import { Metrics } from './metrics.js';

async function serve(options) {
  const handler = healthHandler(options);
  const listener = await listen({ address: '127.0.0.1', port: 0, handler, logger: silentLogger });
  onTestFinished(() => listener.close(0));
  return async (path) => {
    const reply = await fetch(listener.url + path);
    return `${reply.status} ${await reply.text()}`;
  };
}

test('is alive while unready, and says what it waits for', async () => {
  const waiting = ['mappings', 'revocations'];
  const { registry } = new Metrics({ states: [] });
  const get = await serve({ waitingFor: () => waiting, registry });
  expect(await get('/healthz?verbose')).toBe('200 ok');
  expect(await get('/livez')).toBe('200 ok');
  expect(await get('/readyz')).toBe('503 mappings\nrevocations\n');
  waiting.length = 0;
  expect(await get('/readyz')).toBe('200 ok');
  expect(await get('/metrics')).toMatch(/^200 # HELP process_/);
  expect(await get('/other')).toBe('404 not found\n');
});

test('hands other paths on, and /metrics too when there is no registry', async () => {
  const get = await serve({ otherwise: ({ url }, response) => sendText(response, 200, `${url}`) });
  expect(await get('/readyz')).toBe('200 ok');
  expect(await get('/metrics')).toBe('200 /metrics');
});
