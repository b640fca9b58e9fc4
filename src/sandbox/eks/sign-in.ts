// Puts a real cluster behind the local EKS: both webhooks, aws-auth and the sample's objects.
import { stringify } from 'yaml';
import type { KubeClient } from '../../kube/client.js';
import type { ConfigMap } from '../../kube/types.js';
import { AWS_AUTH, AWS_AUTH_PATH, type AwsAuthData } from '../../mapping/formats/aws-auth.js';
import { aggregateClusterRoles } from '../aggregation.js';
import { listenOnLoopback } from '../loopback.js';
import { CLUSTER_ID, keySettings, profilesOf } from '../profiles.js';
import { type SignInSetup, type Surroundings, saveWebhookKubeconfig } from '../sign-in.js';
import { arnOf } from '../sts/account.js';
import type { Keyring } from '../sts/keyring.js';
import { eksAuthorizer } from './authorizer.js';
import type { AccessSeed } from './cluster.js';
import type { OtherAccount } from './other-accounts.js';
import { eksInjection } from './pod-identity/injection.js';
import {
  GUEST,
  SAMPLE_NAMESPACE,
  SAMPLE_OTHER_ACCOUNTS,
  SESSION_NAMES,
  startingAwsAuth,
} from './sample.js';
import { serveEks } from './server.js';
import { eksAuthenticator } from './shared-api-server.js';

const WEEK_MS = 7 * 86_400_000;

/** The API server would otherwise remember each webhook's answers for minutes. */
const NO_CACHES = [
  '--authentication-token-webhook-cache-ttl=0s',
  '--authorization-webhook-cache-authorized-ttl=0s',
  '--authorization-webhook-cache-unauthorized-ttl=0s',
];

export interface SandboxEksOptions extends AccessSeed {
  /** The `data` of aws-auth. Default: rows for the account's principals. */
  awsAuth?: AwsAuthData;
  /** Their clusters share the one API server. Default: two beside the sample account, else none. */
  otherAccounts?: readonly OtherAccount[];
}

export async function signInAsEks(
  options: SandboxEksOptions,
  { keyring, isSample }: { keyring: Keyring; isSample: boolean },
  surroundings: Surroundings,
): Promise<SignInSetup> {
  const { sts, folder, parts, logger, keyPair } = surroundings;
  const { account } = sts;
  const [creator] = account.users.map((user) => arnOf(account, 'user', user));
  const { awsAuth: data = startingAwsAuth(isSample ? undefined : account) } = options;
  const awsAuth = { apiVersion: 'v1', kind: 'ConfigMap', metadata: AWS_AUTH, data };
  const served = await serveEks(sts, keyring, {
    creator,
    otherAccounts: isSample ? SAMPLE_OTHER_ACCOUNTS : [],
    ...options,
    clusterName: CLUSTER_ID,
  });
  const { eks, cluster, otherClusters } = served;
  parts.own(eks);

  const profiles = profilesOf(account, SESSION_NAMES);
  if (isSample) {
    const keys = sts.credentialsFor(GUEST.sessionArn, { lifetimeMs: WEEK_MS });
    profiles.push({ name: GUEST.profile, arn: GUEST.roleArn, settings: keySettings(keys) });
  }

  let admin: KubeClient | undefined;
  const readAwsAuth = async () => (await admin?.get<ConfigMap>(AWS_AUTH_PATH))?.data;
  const handler = eksAuthorizer(cluster, otherClusters);
  const authorizer = parts.own(await listenOnLoopback(handler, { keyPair, logger }));
  const kubeconfig = saveWebhookKubeconfig('authorizer', authorizer.port, surroundings);

  return {
    eks,
    profiles,
    authenticator: parts.own(eksAuthenticator(served, keyring, readAwsAuth)),
    config: folder.save('aws-auth.yaml', stringify(awsAuth)),
    injection: eksInjection(eks, cluster),
    clusterOptions: {
      authorizationMode: 'Node,RBAC,Webhook',
      versionSuffix: '-eks-sandbox',
      flags: [
        `--authorization-webhook-config-file=${kubeconfig}`,
        '--authorization-webhook-version=v1',
        ...NO_CACHES,
      ],
    },
    async attach({ admin: client, url, ca }, oidcIssuer) {
      admin = client;
      const { major, minor } = await client.call<Record<string, string>>('GET', '/version');
      const version = `${major}.${minor}`;
      Object.assign(eks.controlPlane, {
        endpoint: url,
        certificateAuthority: ca.cert,
        version,
        oidcIssuer,
        apiServer: client,
      });
      parts.own(await aggregateClusterRoles(client));
      await client.create(`/api/v1/namespaces/${AWS_AUTH.namespace}/configmaps`, awsAuth);
      if (isSample) await addSampleTeam(client);
    },
  };
}

async function addSampleTeam(client: KubeClient): Promise<void> {
  await client.create('/api/v1/namespaces', { metadata: { name: SAMPLE_NAMESPACE } });
  await client.create(
    `/apis/rbac.authorization.k8s.io/v1/namespaces/${SAMPLE_NAMESPACE}/rolebindings`,
    {
      metadata: { name: 'sandbox-developer' },
      roleRef: { kind: 'ClusterRole', name: 'edit' },
      subjects: [{ kind: 'Group', name: 'developer' }],
    },
  );
}
