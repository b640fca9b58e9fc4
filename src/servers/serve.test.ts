import { expect, onTestFinished, test, vi } from 'vitest';
import { silentLogger } from '../core/log.js';
import { serve } from './serve.js';

const ok = (_, response) => void response.end('ok');
const at = (port) => ({ address: '127.0.0.1', port });
const start = (options) => serve({ ...at(0), handler: ok, logger: silentLogger, ...options });

test('if a plain port is taken, the main port does not stay open', async () => {
  const [taken, freed] = [await start(), await start()];
  onTestFinished(() => taken.close(0));
  await freed.close(0);

  const failing = start({ port: freed.port, plainPorts: [[at(taken.port), ok]] });
  await expect(failing).rejects.toThrow(`cannot listen on 127.0.0.1:${taken.port}`);
  await expect(fetch(freed.url)).rejects.toThrow('fetch failed');
});

test('a plain port answers until the main port has drained', async () => {
  const handler = vi.fn();
  const server = await start({
    handler,
    plainPorts: [
      [undefined, ok],
      [at(0), ok],
    ],
  });
  const [unopened, probes] = server.plainUrls;
  expect(unopened).toBeUndefined();
  const held = fetch(server.url);
  await vi.waitFor(() => expect(handler).toHaveBeenCalled(), 10_000);

  const closed = server.close();
  expect(await (await fetch(probes)).text()).toBe('ok');
  ok(...handler.mock.calls[0]);
  expect(await (await held).text()).toBe('ok');
  await closed;
  await expect(fetch(probes)).rejects.toThrow('fetch failed');
});
