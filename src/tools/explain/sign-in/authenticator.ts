// What the server does with an AWS caller: the cluster ID, then an access entry or a mapping.
import { eksHintOf } from '../../../access/read/hint.js';
import type { AwsIdentity } from '../../../aws/identity.js';
import { codeHelp, type ReasonCode } from '../../../core/codes.js';
import { quote } from '../../../core/quote.js';
import type { KubeClient } from '../../../kube/client.js';
import {
  ACCESS_ENTRY,
  accessEntrySteps,
  awsAuthMayDecide,
  awsAuthOf,
  gapOf,
} from '../eks/entry.js';
import type { EksView } from '../eks/view.js';
import { explainMapping, readLiveMappings } from '../mapping.js';
import { failed, firstFailure, ok, reasonOf, type Step, unchecked, warning } from '../step.js';
import type { SignInAnswer } from './answer.js';
import type { SignInOptions } from './options.js';

const CLUSTER_ID = 'cluster ID';

export interface AwsSignIn {
  client: KubeClient;
  admin: KubeClient | undefined;
  clusterId: string;
  identity: AwsIdentity | undefined;
  answer: SignInAnswer;
  /** The reason code in the cluster's TokenReview, which only iamkube's server puts there. */
  serverCode: ReasonCode | undefined;
  eks: EksView | undefined;
  /** The command that lets the caller in. */
  grantFix: string | undefined;
}

export async function explainAuthenticator(
  signIn: AwsSignIn,
  options: SignInOptions,
): Promise<Step[]> {
  const { eks, answer } = signIn;
  if (!eks) return [checkClusterId(signIn, options), ...(await checkMapping(signIn, options))];

  const idStep = checkEksClusterId(signIn, eks);
  // A proxy that has accepted the caller has its own mappings.
  if (eks.mayBeProxy && answer.outcome === 'signed-in') {
    const why = `this server has neither the address nor the CA of ${eks.cluster?.arn}`;
    return [
      idStep,
      unchecked(ACCESS_ENTRY, `${why}; if it is a proxy, access entries do not apply`),
    ];
  }
  const isRefused = answer.outcome === 'refused';
  const steps = [idStep, ...accessEntrySteps(eks, isRefused)];
  if (firstFailure(steps.slice(1))) return steps;
  if (awsAuthMayDecide(eks)) return [...steps, ...(await checkMapping(signIn, options))];
  if (!isRefused || !eks.identity || idStep.status !== 'ok') return steps;
  const message = 'EKS refuses the caller although it has an access entry';
  return [...steps, warning(ACCESS_ENTRY, { code: 'access-entry-stale', message })];
}

function checkEksClusterId({ client, clusterId, identity }: AwsSignIn, eks: EksView): Step {
  const { cluster, fault } = eks;
  if (cluster) return compareClusterId(clusterId, cluster.localClusterId ?? cluster.name, "EKS's");
  const hint = eksHintOf(client.connection.context);
  // A cluster in another account is not found either.
  const isGone =
    fault?.code === 'eks-cluster-not-found' &&
    (!hint?.account || hint.account === identity?.accountId);
  const isAnother = fault?.code === 'cluster-id-mismatch' && !hint?.name;
  // Without a hint the cluster may not be EKS's at all.
  if (hint && fault && (isGone || isAnother)) return failed(CLUSTER_ID, fault);
  return compareClusterId(clusterId, hint?.name, 'the name in the kubeconfig');
}

function checkClusterId(
  { client, clusterId, identity, answer, serverCode }: AwsSignIn,
  options: SignInOptions,
): Step {
  const expected = options.serverConfig?.clusterId ?? eksHintOf(client.connection.context)?.name;
  if (expected === undefined && identity && serverCode === 'sts-signature-mismatch') {
    const message = `STS accepts the token for ${quote(clusterId)}, so the server has another ID`;
    return failed(CLUSTER_ID, { code: 'cluster-id-mismatch', message });
  }
  const accepted = answer.outcome === 'signed-in' || isAboutMapping(serverCode);
  if (expected === undefined && accepted)
    return ok(CLUSTER_ID, `${quote(clusterId)}, which the server accepts`);
  return compareClusterId(clusterId, expected, "the server's");
}

/** Compares the ID that the token is signed for with the expected one. `whose` says where that is from. */
function compareClusterId(signed: string, expected: string | undefined, whose: string): Step {
  if (expected === undefined)
    return unchecked(CLUSTER_ID, `${quote(signed)}; pass the server's --config to compare`);
  if (signed === expected) return ok(CLUSTER_ID, `${quote(signed)}, the same as ${whose}`);
  const message = `the token is for ${quote(signed)}, but ${whose} is ${quote(expected)}`;
  const fix = `Put ${quote(expected)} in place of ${quote(signed)} in the args of the kubeconfig's user.`;
  return failed(CLUSTER_ID, { code: 'cluster-id-mismatch', message }, fix);
}

async function checkMapping(signIn: AwsSignIn, options: SignInOptions): Promise<Step[]> {
  const { identity, answer, serverCode, eks, grantFix } = signIn;
  if (!identity) return [unchecked('mapping', 'the caller is not known')];
  const { mappings, unread } = options.mappings
    ? { mappings: options.mappings, unread: options.mappingOptions?.unread }
    : await readSources(signIn);
  if (!mappings) {
    const why = unread ?? 'the cluster has no aws-auth';
    return [unchecked('mapping', `${why}; pass --admin-context, --mappings or --config`)];
  }

  // A refusal with no code of ours may come from the Go server.
  const upstream = !!eks || (answer.outcome === 'refused' && !serverCode);
  const entriesGap = eks && gapOf(eks, 'authentication-mode', 'access-entries');
  // Once the cluster has refused the caller, no unread source can have admitted it.
  const steps = await explainMapping(identity, mappings, {
    ...options.mappingOptions,
    upstream,
    grantFix,
    unread: entriesGap
      ? 'EKS may be using an access entry instead'
      : answer.outcome === 'refused'
        ? undefined
        : unread,
  });
  const overruled = answer.outcome === 'signed-in' || (serverCode && !isAboutMapping(serverCode));
  if (!overruled || steps[0]?.status !== 'failed') return steps;
  return [
    unchecked(
      'mapping',
      'the mappings that could be read do not name the caller, but the server may have others',
    ),
  ];
}

async function readSources({
  client,
  admin,
  answer,
  eks,
}: AwsSignIn): ReturnType<typeof readLiveMappings> {
  if (eks) return awsAuthOf(eks);
  const reader = admin ?? (answer.outcome === 'signed-in' ? client : undefined);
  if (!reader) return { unread: 'aws-auth cannot be read without signing in' };
  return readLiveMappings(reader).catch((error) => ({ unread: reasonOf(error).message }));
}

function isAboutMapping(code: ReasonCode | undefined): boolean {
  return !!code && codeHelp[code].stage === 'mapping';
}
