import { silentLogger } from '../src/core/log.js';
import { sendJson } from '../src/http/server/http.js';
import { listen } from '../src/http/server/listener.js';

/**
 * DescribeCluster for clusters that can be reached, or are in any state: moto's can do neither.
 * `clusters` maps a name to the fields that replace those of an active cluster. Its field
 * `accessEntries` has the principals for ListAccessEntries, which gives one to a page.
 */
export async function startEks(clusters) {
  const calls = [];
  const listener = await listen({
    address: '127.0.0.1',
    port: 0,
    http2: false,
    logger: silentLogger,
    handler({ url, headers }, response) {
      const { pathname, searchParams } = new URL(url, 'http://eks');
      const [, , name, list] = pathname.split('/');
      const [, accessKeyId, region] = /Credential=(\w+)\/\d+\/([\w-]+)\/eks\//.exec(
        headers.authorization,
      );
      calls.push({ name, accessKeyId, region });
      const refuse = (status, type, message) => {
        response.setHeader('x-amzn-errortype', type);
        sendJson(response, status, { message });
      };
      if (!clusters[name]) return refuse(404, 'ResourceNotFoundException', 'No cluster found.');
      if (clusters[name].denied) return refuse(403, 'AccessDeniedException', 'Not authorized.');
      if (list) {
        const { accessEntries } = clusters[name];
        if (!accessEntries) return refuse(403, 'AccessDeniedException', 'Not authorized.');
        const at = Number(searchParams.get('nextToken'));
        const nextToken = at + 1 < accessEntries.length ? `${at + 1}` : undefined;
        return sendJson(response, 200, {
          accessEntries: accessEntries.slice(at, at + 1),
          nextToken,
        });
      }
      const cluster = {
        name,
        arn: `arn:aws:eks:${region}:111122223333:cluster/${name}`,
        status: 'ACTIVE',
        endpoint: `https://${name}.invalid`,
        certificateAuthority: { data: btoa('ca') },
      };
      sendJson(response, 200, { cluster: { ...cluster, ...clusters[name] } });
    },
  });
  return { url: listener.url, calls, close: () => listener.close(0) };
}
