// An association reaches the admission webhook some seconds after EKS shows it, and a pod that is
// made in between never gets its role.
import { setTimeout as sleep } from 'node:timers/promises';
import { IamKubeError, messageOf } from '../../core/error.js';
import { groupBy } from '../../core/group-by.js';
import { hasStatus, type KubeClient } from '../../kube/client.js';
import { SKIP_LABEL } from '../irsa/annotations.js';
import {
  admitTrialPod,
  controllerOf,
  isRunning,
  ownerOf,
  podsOf,
  type RunningPod,
} from '../live-pods.js';
import { WorkloadPlan } from '../output/resources.js';
import { hasAgentVariables, type Pod } from '../pod.js';
import { keyOf, type ServiceAccountName } from '../setup/names.js';
import { planEach } from '../setup/plan-each.js';
import type { Target } from '../setup/target.js';

/** Each API server has a webhook of its own, and calls that are made at once may reach several. */
const TRIALS_AT_ONCE = 4;
const SUCCESSES_IN_A_ROW = 2;
const BETWEEN_TRIALS_MS = 250;

export interface StalePods {
  /** Such as `deployment/web`. */
  readonly controller?: string;
  readonly pods: readonly string[];
}

export interface InjectionReport extends ServiceAccountName {
  /** Whether new pods were seen to be injected. */
  readonly injected: boolean;
  /** Running pods that were made without the association. */
  readonly restart: readonly StalePods[];
  /** What the cluster would not let us see. */
  readonly unknown: readonly string[];
}

export async function isInjectedNow(
  kube: KubeClient,
  account: ServiceAccountName,
): Promise<boolean> {
  const trials = Array.from({ length: TRIALS_AT_ONCE }, () => admitTrialPod(kube, account));
  return (await Promise.all(trials)).every(hasAgentVariables);
}

/** RBAC, a quota or an admission policy may refuse the trial pod, and still admit real ones. */
export function isTrialRefused(error: unknown): boolean {
  return hasStatus(error, 400, 403, 404, 422);
}

/** Waits until new pods of each account are injected, and then finds the pods that were not. */
export function awaitInjection(
  target: Target,
  accounts: readonly ServiceAccountName[],
  timeoutMs: number,
): Promise<InjectionReport[]> {
  const deadline = Date.now() + timeoutMs;
  return planEach(new WorkloadPlan(), target, accounts, async (_, { namespace, name }) => {
    const [kube, account] = [await target.kube(), { namespace, name }];
    const unknown: string[] = [];
    const unlessRefused = <T>(what: string, work: Promise<T>): Promise<T | undefined> =>
      work.catch((error: unknown) => {
        if (!isTrialRefused(error)) throw error;
        unknown.push(`${what}: ${messageOf(error)}`);
        return undefined;
      });
    const injected = await unlessRefused(
      'whether new pods are injected',
      waitFor(kube, account, deadline),
    );
    const restart = await unlessRefused('which pods must be restarted', stalePods(kube, account));
    return { ...account, injected: !!injected, restart: restart ?? [], unknown };
  });
}

async function waitFor(
  kube: KubeClient,
  account: ServiceAccountName,
  deadline: number,
): Promise<true> {
  for (let successes = 0; ; await sleep(BETWEEN_TRIALS_MS)) {
    successes = (await isInjectedNow(kube, account)) ? successes + 1 : 0;
    if (successes === SUCCESSES_IN_A_ROW) return true;
    if (successes === 0 && Date.now() >= deadline) {
      const key = keyOf(account);
      const message = `the association of ${key} exists, but its new pods are not injected yet; run this again, or \`iamkube explain workload ${key}\``;
      throw new IamKubeError('setup-timeout', message);
    }
  }
}

async function stalePods(kube: KubeClient, account: ServiceAccountName): Promise<StalePods[]> {
  const stale = (await podsOf(kube, account)).filter(
    (pod) => isRunning(pod) && !hasAgentVariables(pod) && !hasOptedOut(pod),
  );
  const found: { controller?: string; pods: RunningPod[] }[] = [];
  for (const pods of groupBy(stale, (pod) => JSON.stringify(ownerOf(pod))).values()) {
    found.push({ controller: pods[0] && (await controllerOf(kube, pods[0])), pods });
  }
  // A Deployment in mid-rollout has several ReplicaSets.
  return [...groupBy(found, ({ controller }) => controller)].map(([controller, groups]) => ({
    controller,
    pods: groups.flatMap(({ pods }) => pods.map(({ metadata }) => metadata?.name ?? '')),
  }));
}

function hasOptedOut({ metadata }: Pod): boolean {
  return SKIP_LABEL in (metadata?.labels ?? {});
}
