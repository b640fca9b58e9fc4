// `node stranger.js FLOOD SERVER URL CA_FILE`: what anyone can send with no credential, bounded in
// count and time. It is a process of its own, so that it does not hold up the soak's STS and probes.
// It prints `ok`, or what went wrong.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect as connectHttp2 } from 'node:http2';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect, createSecureContext } from 'node:tls';
import { Pool } from 'undici';

const FLOOD_MS = 8000;
const JUNK_PER_SECOND = 150;
/** More than the proxy has room for at the chart's limit, which is 2,700. */
const IDLE_CONNECTIONS = 3000;

const [flood, server, url, caFile] = process.argv.slice(2);
const secureContext = createSecureContext({ ca: readFileSync(caFile) });
const path = server === 'proxy' ? '/api/v1/namespaces' : '/authenticate';

/** Every other token names a good user's key. */
function junkToken(n) {
  const date = new Date().toISOString().replace(/[-:]|\.\d+/g, '');
  const query = new URLSearchParams({
    Action: 'GetCallerIdentity',
    Version: '2011-06-15',
    'X-Amz-Algorithm': 'AWS4-HMAC-SHA256',
    'X-Amz-Credential': `${n % 2 ? `KEY${n % 200}` : `JUNK${n}`}/${date.slice(0, 8)}/us-east-1/sts/aws4_request`,
    'X-Amz-Date': date,
    'X-Amz-Expires': '60',
    'X-Amz-SignedHeaders': 'host;x-k8s-aws-id',
    'X-Amz-Signature': `${n}`.padStart(64, '0'),
  });
  return `k8s-aws-v1.${Buffer.from(`https://sts.us-east-1.amazonaws.com/?${query}`).toString('base64url')}`;
}

const FLOODS = {
  /** STS must refuse each: none may sign in, and none may be turned away unchecked. */
  async junkTokens() {
    const pool = new Pool(url, { connect: { secureContext } });
    async function faultOf(token) {
      const headers = server === 'proxy' ? { authorization: `Bearer ${token}` } : {};
      const body = JSON.stringify({ spec: { token } });
      const reply = await pool.request({ method: 'POST', path, headers, body });
      const text = await reply.body.text();
      const isRefused =
        reply.statusCode === 401 || /"sts-(key-unknown|signature-mismatch):/.test(text);
      return isRefused ? undefined : text;
    }
    const faults = [];
    for (let elapsed = 0; elapsed < FLOOD_MS; elapsed += 100) {
      for (let n = 0; n < JUNK_PER_SECOND / 10; n++)
        faults.push(faultOf(junkToken(faults.length)).catch(String));
      await sleep(100);
    }
    return (await Promise.all(faults)).find(Boolean);
  },

  /**
   * A connection that says nothing is closed after 10 s, so on a slow machine those alone would never
   * fill the server. Most send one request, and may then idle for two minutes.
   */
  async idleConnections() {
    const { hostname: host, port } = new URL(url);
    const open = () =>
      connect({ host, port, secureContext, ALPNProtocols: ['http/1.1'] })
        .on('error', () => {})
        .resume();
    let dropped = 0;
    for (let opened = 0; opened < IDLE_CONNECTIONS; opened += 20) {
      const [silent, speaking] = [open(), Array.from({ length: 20 }, open)];
      for (const socket of speaking) {
        socket.on('close', () => dropped++).write(`GET ${path} HTTP/1.1\r\nHost: x\r\n\r\n`);
      }
      await Promise.allSettled([
        once(silent, 'secureConnect'),
        ...speaking.map((socket) => once(socket, 'data')),
      ]);
    }
    await sleep(FLOOD_MS / 2);
    return dropped > 0 ? undefined : 'the flood did not fill the server';
  },

  /** Four connections, each with a thousand POSTs whose bodies never come. */
  async stalledPosts() {
    for (let connections = 0; connections < 4; connections++) {
      const session = connectHttp2(url, { secureContext }).on('error', () => {});
      for (let n = 0; n < 1000; n++)
        session.request({ ':method': 'POST', ':path': path }).on('error', () => {});
    }
    await sleep(FLOOD_MS);
  },
};

setTimeout(() => {
  console.log('the flood did not end');
  process.exit();
}, 100_000);
console.log((await FLOODS[flood]()) ?? 'ok');
process.exit();
