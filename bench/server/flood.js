// Reviews sent at a steady rate whatever the answers. Like kube-apiserver, it uses HTTP/2 where that
// is offered, and otherwise, as for the Go server, a connection for each review in flight.
import { once } from 'node:events';
import { connect as connectHttp2 } from 'node:http2';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect as connectTls } from 'node:tls';
import { Pool } from 'undici';

const GIVE_UP_MS = 15_000;

/** Sends each `{ next, perSecond }`, and returns a list of `{ isIn, ms }` for each. */
export async function flood(server, seconds, streams) {
  const client = await connect(server);
  const results = streams.map(() => []);
  const started = performance.now();
  for (let elapsed = 0; elapsed < seconds * 1000; elapsed = performance.now() - started) {
    for (const [index, { next, perSecond }] of streams.entries()) {
      const sent = results[index];
      while (sent.length < (elapsed * perSecond) / 1000)
        sent.push(review(client, next(sent.length)));
    }
    await sleep(5);
  }
  const settled = await Promise.all(results.map((sent) => Promise.all(sent)));
  client.close();
  return settled;
}

async function review(client, request) {
  const sentAt = performance.now();
  const reply = await client
    .post(request.subarray(request.indexOf('\r\n\r\n') + 4))
    .catch(() => '');
  return { isIn: reply.includes('"authenticated":true'), ms: performance.now() - sentAt };
}

async function connect({ port, tls }) {
  const socket = connectTls({ host: '127.0.0.1', port, ...tls, ALPNProtocols: ['h2', 'http/1.1'] });
  await once(socket, 'secureConnect');
  const open = socket.alpnProtocol === 'h2' ? http2Client : http1Client;
  socket.destroy();
  return open(`https://127.0.0.1:${port}`, tls);
}

function http1Client(origin, tls) {
  const pool = new Pool(origin, { connect: tls, headersTimeout: GIVE_UP_MS });
  const request = { method: 'POST', path: '/authenticate' };
  return {
    post: async (body) => (await pool.request({ ...request, body })).body.text(),
    close: () => void pool.destroy(),
  };
}

/** Has room for 8,000 reviews in flight. */
function http2Client(origin, tls) {
  const sessions = Array.from({ length: 8 }, () => connectHttp2(origin, tls).on('error', () => {}));
  let sent = 0;
  return {
    async post(body) {
      const headers = {
        ':method': 'POST',
        ':path': '/authenticate',
        'content-length': body.length,
      };
      const stream = sessions[sent++ % sessions.length].request(headers);
      // A server may reset a stream after its reply has been read.
      stream.on('error', () => {}).setTimeout(GIVE_UP_MS, () => stream.destroy());
      return text(stream.end(body));
    },
    close: () => sessions.map((session) => session.destroy()),
  };
}
