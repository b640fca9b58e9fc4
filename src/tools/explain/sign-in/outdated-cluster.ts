// A kubeconfig holds a copy of an EKS cluster's CA and address. This asks EKS whether it is outdated.

import { eksHintOf } from '../../../access/read/hint.js';
import { parseArn } from '../../../aws/arn.js';
import { clientConfig } from '../../../aws/client-config.js';
import { FILE_VARIABLES } from '../../../aws/credentials/environment.js';
import type { AwsContext } from '../../../aws/credentials/resolve.js';
import { shellAssignments } from '../../../aws/credentials/shell-words.js';
import { describeCluster, type EksCluster } from '../../../aws/eks.js';
import { IamKubeError } from '../../../core/error.js';
import { quote } from '../../../core/quote.js';
import type { KubeContext } from '../../../kube/kubeconfig/load.js';
import { isMarked } from '../../update-kubeconfig/fleet/marks.js';
import { failed, type Step } from '../step.js';
import { commandLine, type FlagValues, flagsOf } from '../words.js';
import type { SignInOptions } from './options.js';

const NAME = 'connection';

/** A better account of a failed connection, if EKS gives one. `aws` is the plugin's own. */
export async function explainOutdatedCluster(
  failure: Step | undefined,
  context: KubeContext,
  aws: AwsContext | undefined,
  { kubeconfig, progress }: SignInOptions,
): Promise<Step | undefined> {
  if (failure?.name !== NAME) return undefined;
  const { name, region, account } = eksHintOf(context) ?? {};
  const isUntrusted = failure.code === 'cluster-untrusted';
  if (!aws || !name || !(isUntrusted || failure.code === 'kube-unreachable')) return undefined;
  let found: EksCluster;
  try {
    found = await progress('Asking EKS', describeCluster(name, clientConfig(aws, 'eks', region)));
  } catch (error) {
    if (error instanceof IamKubeError) return undefined;
    throw error;
  }
  // Accounts often share cluster names, and these credentials may be of another account.
  if (parseArn(found.arn)?.account !== account || !found.certificateAuthorityData) return undefined;

  const { server, 'certificate-authority-data': ca } = context.cluster;
  if (!ca || sameBytes(ca, found.certificateAuthorityData)) return undefined;
  const hasMoved = URL.parse(server ?? '')?.origin !== URL.parse(found.endpoint ?? '')?.origin;
  if (!hasMoved && !isUntrusted) return undefined;
  const message = hasMoved
    ? `EKS now has ${quote(name)} at ${found.endpoint}, with a CA that differs from the kubeconfig's`
    : `the CA of ${quote(name)} has been rotated, and the kubeconfig still has the earlier one`;
  const flags = refreshFlags(context, found, aws);
  // The kubeconfig may give its plugin AWS files that the shell does not name.
  const files = shellAssignments(aws.config.settings.env, FILE_VARIABLES);
  const words = flags && [
    'iamkube',
    'eks',
    'update-kubeconfig',
    ...flags,
    ...flagsOf({ kubeconfig }),
  ];
  const fix = words && [...files, commandLine(...words)].join(' ');
  return failed(NAME, { code: 'cluster-ca-rotated', message }, fix);
}

function sameBytes(one: string, other: string): boolean {
  return Buffer.from(one, 'base64').equals(Buffer.from(other, 'base64'));
}

/** Undefined if `update-kubeconfig` could not write the same sign-in and route again. */
function refreshFlags(
  { name: alias, cluster, user }: KubeContext,
  { name, region }: EksCluster,
  { config }: AwsContext,
): string[] | undefined {
  const { sso, roles: [role] = [] } = config.settings;
  const profile = config.profileFrom && config.profile.name;
  if (isMarked(user) && !role) {
    const source: FlagValues = sso
      ? { 'sso-session': sso.sessionName, 'role-name': sso.roleName }
      : { profiles: profile };
    return ['--all', ...flagsOf({ ...source, regions: region })];
  }
  const isPlain = user.exec?.args?.includes('get-token') && !role?.externalId && !user.as;
  const namesFiles = user.exec?.env?.some((it) => FILE_VARIABLES.includes(it.name));
  if (sso || !isPlain || namesFiles || cluster['tls-server-name']) return undefined;
  const proxyUrl = cluster['proxy-url'] ?? undefined;
  // A proxy's URL may hold a password.
  if (proxyUrl?.includes('@')) return undefined;
  return flagsOf({
    name,
    region,
    profile,
    'role-arn': role?.roleArn,
    'proxy-url': proxyUrl,
    alias,
  });
}
