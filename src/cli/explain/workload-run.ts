import { AccessTarget } from '../../access/read/target.js';
import { type AwsContext, resolveAws } from '../../aws/credentials/resolve.js';
import { readText } from '../../config/read.js';
import { Parts } from '../../core/parts.js';
import { quote } from '../../core/quote.js';
import { httpsGetter } from '../../http/client/get.js';
import { PatientKubeClient } from '../../kube/patient-client.js';
import { parseCertificates } from '../../pki/pem.js';
import type { Step } from '../../tools/explain/step.js';
import type { FlagValues } from '../../tools/explain/words.js';
import type { Evidence, QuestionOptions } from '../../tools/explain/workload/evidence.js';
import { explainWorkload, type Workload } from '../../tools/explain/workload/explain.js';
import { clusterFromFiles, iamFromFiles } from '../../tools/explain/workload/files.js';
import { liveCluster, liveIam } from '../../tools/explain/workload/live.js';
import { liveEks } from '../../tools/explain/workload/live-eks.js';
import { serviceAccountFromFlags } from '../../workload/eksctl/service-accounts.js';
import { eksLookupFor } from '../audit/eks.js';
import { type AwsFlags, awsSettingsFrom } from '../aws-flags.js';
import { usageError } from '../failure.js';
import type { ContextFlags } from '../flags.js';
import type { Io } from '../io.js';
import { terminalOf } from '../terminal.js';
import { printSteps } from './print.js';

export interface ExplainWorkloadFlags extends AwsFlags, ContextFlags {
  cluster?: string;
  action?: string;
  resource?: string;
  targetProfile?: string;
  file?: string[];
  trustPolicy?: string;
  provider?: string;
  issuer?: string;
  issuerCa?: string;
  annotationPrefix: string;
  output: string;
  expectsIrsa: boolean;
}

interface OpenCluster extends Pick<Evidence, 'cluster' | 'eks'> {
  /** The flags by which a fix reaches the same cluster. */
  readonly kube?: FlagValues;
}

export async function runExplainWorkload(
  target: string,
  flags: ExplainWorkloadFlags,
  io: Io,
): Promise<void> {
  const workload = workloadOf(target);
  const { profile, region, targetProfile, issuer, annotationPrefix, expectsIrsa } = flags;
  const readsIam = !flags.file && !flags.trustPolicy && !flags.provider;
  const request = requestOf(flags, readsIam);
  const ca = flags.issuerCa && readText(flags.issuerCa);
  const issuerCa = ca === undefined ? undefined : parseCertificates(ca, `${flags.issuerCa}`);

  let resolved: AwsContext | undefined;
  const aws = (): AwsContext => (resolved ??= resolveAws(awsSettingsFrom(flags, io)));
  const targetAws = { profile: targetProfile ?? profile, region };
  const ofTarget = (): AwsContext =>
    targetProfile ? resolveAws(awsSettingsFrom({ ...flags, ...targetAws }, io)) : aws();
  await Parts.during(async (parts) => {
    const iam = readsIam ? liveIam(aws, parts) : iamFromFiles(flags);
    const targetIam = liveIam(ofTarget, parts, '--target-profile');
    const { kube, ...cluster } = await openCluster(flags, { aws, ca, parts }, io);
    const fixTarget = { kube, aws: { profile, region }, targetAws };
    const options = { annotationPrefix, issuer, issuerCa, request, expectsIrsa, fixTarget };
    const steps = collect(explainWorkload(workload, { ...cluster, iam, targetIam, ...options }));
    printSteps(await terminalOf(io).progress(`Checking ${target}`, steps), flags.output, io);
  });
}

function workloadOf(target: string): Workload {
  const [, namespace, pod, name] = /^([^/]+)\/(pods?\/)?([^/]+)$/.exec(target) ?? [];
  if (!name) {
    throw usageError(`expected NAMESPACE/NAME or NAMESPACE/pod/NAME, not ${quote(target)}`);
  }
  // Pods and ServiceAccounts have the same rules for names.
  const { metadata } = serviceAccountFromFlags({ metadata: { namespace, name } });
  return { kind: pod ? 'Pod' : 'ServiceAccount', namespace: metadata.namespace, name };
}

function requestOf(
  { action, resource }: ExplainWorkloadFlags,
  readsIam: boolean,
): QuestionOptions['request'] {
  if (action === undefined && resource === undefined) return undefined;
  if (!action || !resource) throw usageError('--action and --resource go together');
  if (!/^[\w-]+:\w+$/.test(action))
    throw usageError(`${quote(action)} is not one action, such as s3:GetObject`);
  if (resource !== '*' && !resource.startsWith('arn:'))
    throw usageError(`${quote(resource)} is not an ARN or *`);
  if (!readsIam) throw usageError('--action asks IAM, so it does not go with files');
  return { action, resource };
}

async function openCluster(
  flags: ExplainWorkloadFlags,
  { aws, ca, parts }: { aws: () => AwsContext; ca: string | undefined; parts: Parts },
  io: Io,
): Promise<OpenCluster> {
  if (flags.file) return { cluster: clusterFromFiles(flags.file), eks: async () => undefined };
  const { cluster: name, kubeconfig, context } = flags;
  const { env } = io;
  // The current context may be another cluster's, so a name alone is found without it.
  const isByName = name !== undefined && !kubeconfig && !context;
  const named = isByName ? parts.own(await AccessTarget.ofEksCluster(name, aws(), env)) : undefined;
  const client = named?.kube ?? parts.own(PatientKubeClient.from({ kubeconfig, context, env }));
  const hint = name === undefined ? undefined : { name };
  const lookup = { ...eksLookupFor(client, flags, io), aws, hint };
  const findInEks = async (): Promise<AccessTarget> =>
    named ?? parts.own(await AccessTarget.ofContext(client, lookup));
  return {
    cluster: liveCluster(client, httpsGetter({ env, tls: { ca } })),
    eks: () => liveEks(findInEks()),
    kube: named ? { cluster: name } : { kubeconfig, context: client.connection.context.name },
  };
}

async function collect(checks: AsyncIterable<Step>): Promise<Step[]> {
  const steps: Step[] = [];
  for await (const step of checks) steps.push(step);
  return steps;
}
