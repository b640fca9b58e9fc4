// Trust: the cache of ServiceAccounts decides a pod's AWS identity only when it holds a role and its
// watch is healthy. Otherwise the API server is asked, and if that fails the pod is refused or its
// creator is warned, because a pod with no role may fall back on its node's.
import { randomInt } from 'node:crypto';
import { IamKubeError, messageOf } from '../../core/error.js';
import type { Reason } from '../../core/verdict.js';
import {
  annotationNames,
  readPod,
  readServiceAccount,
  type ServiceAccountConfig,
} from '../../workload/irsa/annotations.js';
import { DEFAULT_SETTINGS, type InjectionSettings } from '../../workload/irsa/settings.js';
import type { CredentialMethod, Pod } from '../../workload/pod.js';
import type { Accounts } from './accounts.js';
import type { ConfigMapRoles } from './config-map.js';
import type { Admission, NewPod } from './new-pod.js';
import { patchFor } from './patch.js';

/** STS's own limit. It is copied into each container, so this also bounds the reply. */
const MAX_ROLE_ARN_LENGTH = 2048;
/** Spreads the renewals of pods that start together over two hours, as amazon-eks-pod-identity-webhook does. */
const JITTER_SECONDS = 7200;

export interface RoleLookups {
  accounts: Pick<Accounts, 'live' | 'cached' | 'lookUp'>;
  configMap?: Pick<ConfigMapRoles, 'find' | 'fault'>;
  /** The `namespace/name` of each account that uses container credentials. */
  agentAccounts?: { readonly current: Pick<ReadonlySet<string>, 'has'> };
}

/** Rejects with an IamKubeError when the pod must be refused. */
export type Admit = (newPod: NewPod) => Promise<Admission>;

export function createAdmitter(lookups: RoleLookups, settings: InjectionSettings): Admit {
  const { accounts, configMap, agentAccounts } = lookups;
  const names = annotationNames(settings.annotationPrefix);
  const agent = settings.containerCredentials;
  const webIdentity = {
    volumeName: 'aws-iam-token',
    mountPath: settings.mountPath,
    tokenPath: 'token',
  };

  async function readLive(
    namespace: string,
    name: string,
    cached: ServiceAccountConfig | undefined,
    warnings: Reason[],
  ): Promise<ServiceAccountConfig | undefined> {
    const subject = `ServiceAccount ${namespace}/${name}`;
    try {
      const account = await accounts.lookUp(namespace, name);
      if (account) return account;
      warnings.push({ code: 'irsa-account-missing', message: `${subject} does not exist` });
      return undefined;
    } catch (cause) {
      const message = `cannot read ${subject}: ${messageOf(cause)}`;
      if (!cached) throw new IamKubeError('irsa-lookup-failed', message, { cause });
      const known = `its last known state, with ${cached.roleArn ? 'a' : 'no'} role, was used`;
      warnings.push({ code: 'irsa-account-stale', message: `${message}; ${known}` });
      return cached;
    }
  }

  function inject(
    pod: Pod,
    method: CredentialMethod,
    account: ServiceAccountConfig,
    warnings: Reason[],
  ): Admission {
    const own = readPod(pod.metadata?.annotations ?? undefined, names);
    const viaAgent = method === 'container_credentials';
    let expirationSeconds = own.expirationSeconds ?? account.expirationSeconds;
    if (viaAgent && expirationSeconds === DEFAULT_SETTINGS.expirationSeconds) {
      expirationSeconds -= randomInt(JITTER_SECONDS + 1);
    }
    const patch = patchFor(pod, {
      method,
      source: viaAgent ? agent.fullUri : account.roleArn,
      audience: viaAgent ? agent.audience : account.audience,
      mount: viaAgent ? agent : webIdentity,
      expirationSeconds,
      regionalSts: account.regionalSts,
      region: settings.region,
      skipContainers: own.skipContainers,
    });
    warnings.push(...(account.faults ?? []), ...own.faults);
    return { allowed: true, method, patch, warnings };
  }

  return async ({ namespace, pod }) => {
    const name = pod.spec.serviceAccountName;
    const warnings: Reason[] = [];
    // The mirror pod of a static pod has no ServiceAccount, and may not be given a token.
    if (!name) return { allowed: true, patch: [], warnings };

    let account = accounts.cached(namespace, name);
    if (agentAccounts?.current.has(`${namespace}/${name}`)) {
      account ??= await readLive(namespace, name, undefined, warnings);
      account ??= configMap?.find(namespace, name) ?? readServiceAccount({}, settings);
      return inject(pod, 'container_credentials', account, warnings);
    }

    if (!account?.roleArn || !accounts.live) {
      account = await readLive(namespace, name, account, warnings);
    }
    if (!account?.roleArn && configMap) {
      account = configMap.find(namespace, name);
      if (configMap.fault) warnings.push(configMap.fault);
      if (!account?.roleArn) warnings.push(...(account?.faults ?? []));
    }
    if (!account?.roleArn) return { allowed: true, patch: [], warnings };
    if (account.roleArn.length > MAX_ROLE_ARN_LENGTH) {
      const message = `the role of ${namespace}/${name} is over ${MAX_ROLE_ARN_LENGTH} characters`;
      throw new IamKubeError('irsa-annotation-invalid', message);
    }
    return inject(pod, 'sts_web_identity', account, warnings);
  };
}
