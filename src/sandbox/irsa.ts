// IRSA for the sandbox's cluster: an issuer, the admission webhook, and a role to try them with.
import { X509Certificate } from 'node:crypto';
import { providerArnOf, providerName, thumbprintOf } from '../aws/trust-policy/web-identity.js';
import { silentLogger } from '../core/log.js';
import type { Parts } from '../core/parts.js';
import { serveDiscovery } from '../servers/discovery/server.js';
import type { IrsaWebhookOptions } from '../servers/pod-admission/server.js';
import { DEFAULT_SETTINGS } from '../workload/irsa/settings.js';
import { irsaTrustee } from '../workload/irsa/setup/trustee.js';
import { NO_TRUST, withGrant } from '../workload/setup/trust-edit.js';
import type { Cluster } from './cluster.js';
import type { Folder } from './folder.js';
import { attachIrsaWebhook } from './irsa-webhook.js';
import { LOOPBACK } from './loopback.js';
import { type Account, arnOf } from './sts/account.js';

const POD_ROLE = 'pod-reader';
const { audience } = DEFAULT_SETTINGS;

export function issuerAt(port: number): string {
  return `https://${LOOPBACK}:${port}`;
}

/** Serves the issuer that the cluster was started with, and gives its new pods their roles. */
export async function serveIrsa(
  cluster: Cluster,
  port: number,
  parts: Parts,
  injection?: Partial<IrsaWebhookOptions>,
): Promise<void> {
  const keyPair = { certFile: cluster.files.cert, keyFile: cluster.files.key };
  const listener = { address: LOOPBACK, port, keyPair, logger: silentLogger };
  parts.own(await serveDiscovery({ cluster: cluster.admin, ...listener }));
  parts.own(await attachIrsaWebhook(cluster, injection));
}

/**
 * Makes the account trust the cluster, and adds the sample role unless it has one of that name.
 * Both are also saved as the AWS CLI would print them, for `explain irsa`.
 */
export function trustCluster(
  account: Account,
  cluster: Cluster,
  url: string,
  folder: Folder,
): void {
  const provider = account.oidcProviders.find((it) => it.url === url) ?? {
    url,
    clientIds: [audience],
  };
  account.issuerAuthorities = { [url]: cluster.ca.cert };
  const others = account.oidcProviders.filter((it) => it !== provider);
  account.oidcProviders = [...others, { ...provider, certificateAuthority: cluster.ca.cert }];

  const grant = { namespace: 'default', name: 'reader', audience };
  const trustPolicy = withGrant(NO_TRUST, irsaTrustee(providerArnOf(account, url)), grant);
  const own = account.roles.find(({ name }) => name === POD_ROLE);
  const role = own ?? { name: POD_ROLE, path: '/', maxSessionDuration: 3600, trustPolicy };
  if (!own) account.roles = [...account.roles, role];

  const save = (name: string, value: object): string =>
    folder.save(`irsa/${name}.json`, `${JSON.stringify(value, null, 2)}\n`);
  save('role', {
    Role: { Arn: arnOf(account, 'role', role), AssumeRolePolicyDocument: role.trustPolicy.source },
  });
  save('provider', {
    Url: providerName(url),
    ClientIDList: provider.clientIds,
    ThumbprintList: [thumbprintOf(new X509Certificate(cluster.ca.cert))],
  });
}
