// `iamkube oidc update-kubeconfig`. It calls neither the issuer nor the cluster.
import { resolve } from 'node:path';
import { readText } from '../../config/read.js';
import { loadContext } from '../../kube/kubeconfig/load.js';
import type { KubeCluster } from '../../kube/kubeconfig/schema.js';
import type { OidcSettings } from '../../oidc-token/settings.js';
import { parseCertificates } from '../../pki/pem.js';
import { oidcEntriesFor } from '../../tools/update-kubeconfig/oidc-entries.js';
import { usageError } from '../failure.js';
import { keyOf, type ParsedFlags } from '../flag-table.js';
import type { Io } from '../io.js';
import { convertFiles, type EditFlags, pathsToEdit, writeEntries } from '../kubeconfig/edit.js';
import { CLIENT_SECRET_VARIABLE, OIDC_FLAGS, type OidcFlags } from './flags.js';
import { isPlainHttpsUrl, oidcSettingsFrom } from './settings.js';

export interface UpdateFlags extends OidcFlags, EditFlags {
  server?: string;
  serverCaFile?: string;
  tlsServerName?: string;
  proxyUrl?: string;
  fromContext?: string;
  alias?: string;
  userAlias?: string;
  namespace?: string;
  convert?: boolean;
}

export function run(flags: UpdateFlags, io: Io): Promise<void> {
  const paths = pathsToEdit(flags, io);
  if (flags.convert) return convertFiles(paths, flags, io, 'kubelogin');
  const settings = oidcSettingsFrom(flags, io.env);
  const { clientSecret } = settings;
  const entries = oidcEntriesFor(clusterOf(flags, io), {
    ...flags,
    flags: pluginFlags(flags, settings),
    // Other users of a machine can read a program's arguments, but not its variables.
    variables: clientSecret ? { [CLIENT_SECRET_VARIABLE]: clientSecret } : {},
  });
  const hasSecret = Boolean(clientSecret || flags.oidcRequestHeader);
  return writeEntries(entries, paths, { ...flags, hasSecret }, io);
}

function clusterOf(flags: UpdateFlags, { env }: Io): KubeCluster {
  const { kubeconfig, fromContext, server, serverCaFile, tlsServerName, proxyUrl } = flags;
  if (!fromContext && !server) throw usageError('pass --server, --from-context or --convert');
  const { extensions: _, ...cluster }: KubeCluster = fromContext
    ? loadContext({ env, kubeconfig, context: fromContext }).cluster
    : {
        server,
        ...(serverCaFile !== undefined && { 'certificate-authority-data': embedded(serverCaFile) }),
        ...(tlsServerName && { 'tls-server-name': tlsServerName }),
        ...(proxyUrl && { 'proxy-url': proxyUrl }),
      };
  if (isPlainHttpsUrl(cluster.server ?? '')) return cluster;
  throw usageError('the server must be an https URL, since kubectl sends no token to any other');
}

/** The flags as they were given, but with nothing that depends on the folder where kubectl runs. */
function pluginFlags(flags: OidcFlags, { tls, clientSecret }: OidcSettings): string[] {
  const { tokenCacheDir: folder, browserCommand: browser } = flags;
  const absolute = (path: string): string => (path.startsWith('~') ? path : resolve(path));
  for (const data of tls.caData) {
    parseCertificates(Buffer.from(data, 'base64').toString(), '--certificate-authority-data');
  }
  const values: ParsedFlags = {
    ...flags,
    oidcClientSecret: undefined,
    oidcClientSecretFromEnv: Boolean(clientSecret),
    certificateAuthority: undefined,
    certificateAuthorityData: [...tls.caFiles.map(embedded), ...tls.caData],
    tokenCacheDir: folder && absolute(folder),
    browserCommand: browser && /[\\/]/.test(browser) ? resolve(browser) : browser,
  };
  return OIDC_FLAGS.flatMap(({ spec }) => {
    const [name = ''] = spec.split(' ');
    const given = [values[keyOf(name.slice(2))] || []].flat();
    return given.map((value) => (value === true ? name : `${name}=${value}`));
  });
}

/** Only the certificates of a PEM file, which may hold a key as well. */
function embedded(path: string): string {
  return btoa(parseCertificates(readText(path), path).join(''));
}
