// Checks the pods that run now. They were injected when they were made, and so may differ from a new one.

import { abridged, quote } from '../../../core/quote.js';
import type { Reason } from '../../../core/verdict.js';
import { annotationNames, readPod, SKIP_LABEL } from '../../../workload/irsa/annotations.js';
import { isRunning, ownerOf, type RunningPod } from '../../../workload/live-pods.js';
import { type Container, containersOf, injectedInto } from '../../../workload/pod.js';
import { failed, ok, optional, type Step, unchecked, warning } from '../step.js';
import { type Environment, environmentOf, isSet, type ReadConfigMap } from './environment.js';
import { ifReadable, type Question } from './evidence.js';
import { type TemplateChange, templateFix } from './fixes.js';

/** The message does not name the pod, so that pods with the same fault share one step. */
export interface PodFault {
  /** Absent for something that could not be checked. */
  readonly code?: Reason['code'];
  readonly message: string;
  readonly isWarning?: boolean;
  readonly change?: TemplateChange;
}

/** Judges a container that was injected. Its messages go on from `container NAME`. */
export type ContainerCheck = (
  pod: RunningPod,
  container: Container,
  environment: Environment,
) => PodFault[];

const KEY_ID = 'AWS_ACCESS_KEY_ID';
const KEY_VARIABLES = [KEY_ID, 'AWS_SECRET_ACCESS_KEY', 'AWS_SESSION_TOKEN'];

/** Returns the pods that it checked. */
export async function* checkPods(
  question: Question,
  check: ContainerCheck,
): AsyncGenerator<Step, RunningPod[]> {
  const { account, cluster, annotationPrefix } = question;
  const pods = question.pod ? [question.pod] : (await cluster.pods(account)).filter(isRunning);
  const groups = new Map<string, { fault: PodFault; pods: RunningPod[] }>();
  const read = configMapReader(question);
  for (const pod of pods) {
    const owner = ownerOf(pod);
    for (const fault of await faultsOf(pod, check, read, annotationPrefix)) {
      // The fix names one controller.
      const key = JSON.stringify([fault, fault.change && [owner?.kind, owner?.name]]);
      const group = groups.get(key) ?? { fault, pods: [] };
      group.pods.push(pod);
      groups.set(key, group);
    }
  }

  for (const group of groups.values()) yield await stepOf(group.fault, group.pods, question);
  if (pods.length === 0) yield ok('pods', 'none has this account as its serviceAccountName');
  else if (![...groups.values()].some(({ fault }) => fault.code))
    yield ok('pods', `${pods.length} of ${pods.length} are set up to ask for the role`);
  return pods;
}

/** Takes those of the variables that the container itself sets out of its template. */
export function unset({ name, env }: Container, variables: readonly string[]): TemplateChange {
  const own = variables.filter((variable) => env?.some((it) => it.name === variable));
  return { kind: 'env', container: name, changes: own.map((variable) => `${variable}-`) };
}

/** Reads each ConfigMap once, however many replicas name it. */
function configMapReader({ account, cluster }: Question): ReadConfigMap {
  const reads = new Map<string, ReturnType<ReadConfigMap>>();
  return (name) => {
    const read = reads.get(name) ?? ifReadable(cluster.configMapData(account.namespace, name));
    reads.set(name, read);
    return read;
  };
}

async function stepOf(
  { code, message: text, isWarning, change }: PodFault,
  pods: readonly RunningPod[],
  { account, cluster, fixTarget }: Question,
): Promise<Step> {
  const message = `${abridged(pods.map(({ metadata }) => metadata?.name ?? ''))}: ${text}`;
  if (!code) return optional(unchecked('pods', message));
  const controller = change && pods[0] && (await ifReadable(cluster.controllerOf(pods[0])));
  const fix = change && templateFix(fixTarget, account.namespace, controller, change);
  return (isWarning ? warning : failed)('pods', { code, message }, fix);
}

async function faultsOf(
  pod: RunningPod,
  check: ContainerCheck,
  read: ReadConfigMap,
  annotationPrefix: string,
): Promise<PodFault[]> {
  const names = annotationNames(annotationPrefix);
  const { skipContainers } = readPod(pod.metadata?.annotations ?? undefined, names);
  const containers = containersOf(pod).filter(({ name }) => !skipContainers?.has(name));
  if (containers.length === 0) {
    const change = { kind: 'remove', from: 'annotations', key: names.skipContainers } as const;
    return [neverInjected(', as skip-containers names every container', change)];
  }
  if (!containers.some((container) => injectedInto(pod, container))) {
    if (!(SKIP_LABEL in (pod.metadata?.labels ?? {})))
      return [neverInjected('', { kind: 'restart' })];
    const change = { kind: 'remove', from: 'labels', key: SKIP_LABEL } as const;
    return [neverInjected(`, because of the label ${SKIP_LABEL}`, change)];
  }

  const faults: PodFault[] = [];
  for (const container of containers) {
    for (const fault of await containerFaults(pod, container, check, read))
      faults.push({ ...fault, message: `container ${container.name} ${fault.message}` });
  }
  return faults;
}

function neverInjected(why: string, change: TemplateChange): PodFault {
  return { code: 'pod-not-injected', message: `never injected${why}`, change };
}

async function containerFaults(
  pod: RunningPod,
  container: Container,
  check: ContainerCheck,
  read: ReadConfigMap,
): Promise<PodFault[]> {
  // Such a container is usually a sidecar that a later webhook added, and may need no role.
  if (!injectedInto(pod, container))
    return [{ code: 'pod-not-injected', message: 'was not injected', isWarning: true }];
  const environment = await environmentOf(container, read);
  return [...keyFaults(container, environment), ...check(pod, container, environment)];
}

/** Access keys come before both mechanisms in the SDKs' chain. */
function keyFaults(container: Container, environment: Environment): PodFault[] {
  const { variables, unread } = environment;
  const faults: PodFault[] = unread.map((from) => ({
    message: `also takes variables from ${from}, which was not read`,
  }));
  if (isSet(environment, KEY_ID)) {
    const from = variables.get(KEY_ID)?.from;
    const message = `${from ? `takes ${KEY_ID} from ${from}` : `sets ${KEY_ID}`}, which SDKs try first`;
    const change = from ? undefined : unset(container, KEY_VARIABLES);
    faults.push({ code: 'pod-static-keys', message, change });
  }
  const profile = variables.get('AWS_PROFILE')?.value;
  if (profile) faults.push({ message: `uses the profile ${quote(profile)}, which may hold keys` });
  return faults;
}
