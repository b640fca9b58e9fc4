import type { AuthenticationMode } from '../../access/model/picture.js';
import { parsePrincipal } from '../../aws/arn.js';
import { partitionById } from '../../aws/partitions.js';
import { AGENT_ADDON } from '../../aws/pod-identity.js';
import type { Env } from '../../core/env.js';
import { IamKubeError } from '../../core/error.js';
import { quote } from '../../core/quote.js';
import { restService } from '../api/rest.js';
import { type ApiCall, type ApiControls, apiHandler, bySignature } from '../api/server.js';
import type { Service } from '../api/service.js';
import { Directory } from '../iam/directory.js';
import type { IamContext } from '../iam/operation.js';
import { IAM_SERVICE } from '../iam/service.js';
import { assignmentsIn } from '../identity-center/portal.js';
import { type IdentityCenter, serveIdentityCenter } from '../identity-center/server.js';
import { listenOnLoopback } from '../loopback.js';
import { arnOf } from '../sts/account.js';
import { CallLog } from '../sts/call-log.js';
import { Keyring, sessionArnOf } from '../sts/keyring.js';
import { type Sts, type StsOptions, serveSts } from '../sts/server.js';
import { type AccessSeed, EksCluster } from './cluster.js';
import type { StoredEntry } from './entries.js';
import { COMMON_ERRORS } from './errors.js';
import { OPERATIONS } from './operations.js';
import { clusterArnOf, type OtherAccount, openAccount } from './other-accounts.js';
import { serveAgent } from './pod-identity/agent.js';
import type { PodIdentityAssociation } from './pod-identity/associations.js';
import { AUTH_PATH_END, type AuthContext, EKS_AUTH_SERVICE } from './pod-identity/auth.js';
import { assumeRoleForPodIdentity } from './pod-identity/auth-client.js';
import type { ControlPlane } from './shapes.js';

const EKS_SERVICE = restService('eks', OPERATIONS, COMMON_ERRORS);

export interface EksOptions extends AccessSeed {
  /** Users and roles. Default: the sample account of `startSts`. */
  account?: StsOptions['account'];
  /** Default: `sandbox`. */
  clusterName?: string;
  /** Default: the first of the account's partition, such as `us-east-1`. */
  region?: string;
  /** Further accounts that the Identity Center's user has. Default: none. */
  otherAccounts?: readonly OtherAccount[];
}

export interface Eks extends ApiControls {
  /** Serves EKS, EKS Auth and IAM. */
  readonly url: string;
  /** Takes the place of `http://169.254.170.23/v1/credentials`, the node's Pod Identity agent. */
  readonly agentUrl: string;
  readonly sts: Sts;
  /** Its user has the account's permission sets. The controls apply to its calls too. */
  readonly identityCenter: IdentityCenter;
  readonly clusterName: string;
  readonly clusterArn: string;
  readonly region: string;
  /** What DescribeCluster says of the API server. A test may change it. */
  readonly controlPlane: ControlPlane;
  /** The latest calls that were well signed, oldest first. */
  readonly calls: ApiCall[];
  /** How long a change takes to reach the cluster, and a change of mode to end. Default: 0. */
  lagMs: number;
  /** For this much longer, every second pod of a new association gets nothing. Default: 0. */
  skewMs: number;
  authenticationMode(): AuthenticationMode;
  accessEntries(): StoredEntry[];
  podIdentityAssociations(): PodIdentityAssociation[];
  /** The variables that make AWS tools call this sandbox as a user, session or role of any account. */
  envFor(arn: string): Env;
  /** Makes a role that trusts its own account, and returns its ARN. */
  createRole(name: string, path?: string): string;
  deleteRole(name: string): void;
  /** Replaces the further accounts, with their clusters and the user's assignments in them. */
  setOtherAccounts(accounts: readonly OtherAccount[]): void;
  /** Makes the agent forget the credentials that it holds for running pods. */
  restartAgent(): void;
  /** Starts again from `seed`, with no calls and every control at its default. Roles and other accounts stay. */
  reset(seed?: AccessSeed): void;
  close(): Promise<void>;
}

/** Starts the EKS and IAM APIs and their STS on loopback, with no Kubernetes behind them. */
export async function startEks(options: EksOptions = {}): Promise<Eks> {
  const keyring = new Keyring();
  const sts = await serveSts(keyring, { account: options.account });
  try {
    const { eks } = await serveEks(sts, keyring, options);
    const { close } = eks;
    return Object.assign(eks, { close: () => close().then(sts.close) });
  } catch (error) {
    await sts.close();
    throw error;
  }
}

/** The clusters are for the webhooks, which enforce what the API has stored. */
export interface ServedEks {
  readonly eks: Eks;
  cluster(): EksCluster;
  otherClusters(): EksCluster[];
}

export async function serveEks(
  sts: Sts,
  keyring: Keyring,
  options: EksOptions,
): Promise<ServedEks> {
  const { partition } = sts.account;
  const { clusterName = 'sandbox', region = partitionById(partition)?.defaultRegion ?? '' } =
    options;
  const clusterArn = clusterArnOf(sts.account, region, clusterName);
  const directory = new Directory(sts.account, keyring);
  const log = new CallLog<ApiCall>();
  const controls = defaultControls();
  const controlPlane = {
    endpoint: 'https://127.0.0.1:1',
    certificateAuthority: '\n',
    version: '1.34',
  };
  const open = (seed: AccessSeed): EksCluster =>
    new EksCluster(clusterArn, seed, directory, () => controls.lagMs);
  let current = open(options);
  const cluster = (): EksCluster => current.settled();

  const now = (): number => Date.now() + sts.clockOffsetMs;
  const openAll = (accounts: readonly OtherAccount[]) =>
    accounts.map((it) => openAccount(it, directory, region));
  let others = openAll(options.otherAccounts ?? []);
  const otherClusters = () => others.flatMap(({ clusters }) => clusters);
  const fleet = () =>
    [{ cluster: current, overrides: {} }, ...otherClusters()].map((it) => ({
      cluster: it.cluster.settled(),
      controlPlane: { ...controlPlane, ...it.overrides },
    }));
  const state = { fleet, iam: directory, keyring, now };
  const handler = apiHandler(controls, log, serviceOf, bySignature(controls, state));
  const listener = await listenOnLoopback(handler);
  const allAssignments = () => [
    assignmentsIn(sts.account, 'sandbox'),
    ...others.map(({ assignment }) => assignment),
  ];
  const assignments = allAssignments();
  const identityCenter = await serveIdentityCenter({ keyring, now, region, assignments, controls });
  const agent = await serveAgent({
    assumeRole: (token) => assumeRoleForPodIdentity(eks, token),
    isInstalled: () => current.autoMode || current.addons.has(AGENT_ADDON),
    now,
  });

  const eks: Eks = Object.assign(controls, {
    url: listener.url,
    agentUrl: agent.url,
    sts,
    identityCenter,
    clusterName,
    clusterArn,
    region,
    controlPlane,
    calls: log.calls,
    authenticationMode: () => cluster().mode,
    accessEntries: () => cluster().entries.all(),
    podIdentityAssociations: () => cluster().associations.all(),
    envFor(arn: string): Env {
      const { accessKeyId, secretAccessKey, sessionToken } = sts.credentialsFor(signerOf(arn));
      return {
        ...endpointsOf(sts, eks),
        AWS_REGION: region,
        AWS_ACCESS_KEY_ID: accessKeyId,
        AWS_SECRET_ACCESS_KEY: secretAccessKey,
        ...(sessionToken && { AWS_SESSION_TOKEN: sessionToken }),
      };
    },
    createRole(name: string, path = '/'): string {
      const arn = arnOf(sts.account, 'role', { name, path });
      if (parsePrincipal(arn)?.path !== path) {
        throw new IamKubeError('usage', `${quote(path + name)} is not a path and name of a role`);
      }
      directory.createRole({ name, path });
      return arn;
    },
    deleteRole: (name: string) => directory.deleteRole(name),
    setOtherAccounts(accounts: readonly OtherAccount[]): void {
      others = openAll(accounts);
      identityCenter.assignments = allAssignments();
    },
    restartAgent: agent.restart,
    reset(seed = {}): void {
      current = open(seed);
      Object.assign(controls, defaultControls());
      log.calls.length = 0;
      agent.restart();
      identityCenter.calls.length = 0;
    },
    close: () =>
      agent
        .close()
        .then(() => listener.close(0))
        .then(identityCenter.close),
  });
  return { eks, cluster, otherClusters: () => otherClusters().map((it) => it.cluster.settled()) };
}

function serviceOf(path: string): Service<AuthContext & IamContext> {
  if (path === '/') return IAM_SERVICE;
  return path.endsWith(AUTH_PATH_END) ? EKS_AUTH_SERVICE : EKS_SERVICE;
}

/** The variables that keep every AWS call inside the sandbox. */
export function endpointsOf(sts: Sts, eks: Eks | undefined): Env {
  return {
    AWS_ENDPOINT_URL: sts.url,
    AWS_ENDPOINT_URL_STS: sts.url,
    ...(eks && {
      AWS_ENDPOINT_URL_EKS: eks.url,
      AWS_ENDPOINT_URL_EKS_AUTH: eks.url,
      AWS_ENDPOINT_URL_IAM: eks.url,
    }),
    ...eks?.identityCenter.env,
    AWS_EC2_METADATA_DISABLED: 'true',
  };
}

function defaultControls(): ApiControls & Pick<Eks, 'lagMs' | 'skewMs'> {
  const unlimited = { callsPerSecond: Infinity, pageSize: Infinity };
  return { ...unlimited, delayMs: 0, lagMs: 0, skewMs: 0, denials: [], onCall: undefined };
}

/** A role signs through a session. */
function signerOf(arn: string): string {
  const principal = parsePrincipal(arn);
  return principal?.type === 'role' ? sessionArnOf(principal, principal.name, 'sandbox') : arn;
}
