// Checks that an agent answers on each node that runs the workload.

import { abridged } from '../../../../core/quote.js';
import type { KubeObject } from '../../../../kube/types.js';
import { isReady, isRunning, type RunningPod } from '../../../../workload/live-pods.js';
import { isAutoModeNode, unsupportedKindOf } from '../../../../workload/pod-identity/nodes.js';
import { failed, ok, optional, type Step, unchecked } from '../../step.js';
import type { EksEvidence, Question } from '../evidence.js';
import { kubectl } from '../fixes.js';
import { installAgentFix } from './fixes.js';

const NAME = 'agent';
const AUTO_MODE = 'the nodes of Auto Mode have the agent built in';

export async function* checkAgent(
  question: Question,
  eks: EksEvidence,
  pods: readonly RunningPod[],
): AsyncGenerator<Step> {
  const all = await eks.nodes();
  const names = new Set(pods.map(({ spec }) => spec.nodeName));
  const used = all.filter(({ metadata }) => names.has(metadata.name));
  const unsupported = used.filter(unsupportedKindOf);
  if (unsupported.length > 0) {
    const kinds = [...new Set(unsupported.map(unsupportedKindOf))].join(' or ');
    const message = `${namesOf(unsupported)}: Pod Identity does not work on ${kinds}`;
    yield failed(NAME, { code: 'pod-identity-unsupported', message });
  }

  if (used.length > 0) {
    const nodes = used.filter(needsAgent);
    if (nodes.length > 0) yield* checkNodes(question, eks, nodes, true);
    else if (unsupported.length === 0) yield ok(NAME, AUTO_MODE);
    return;
  }

  // Until a pod has a node, any node that can have an agent may become its node.
  if (all.some(needsAgent)) yield* checkNodes(question, eks, all.filter(needsAgent), false);
  else if (eks.cluster.isAutoMode) yield ok(NAME, AUTO_MODE);
  else if (all.length > 0) {
    const message = 'every node of the cluster is on Fargate or Windows';
    yield failed(NAME, { code: 'pod-identity-unsupported', message });
  } else {
    const installation = await eks.agentInstallation();
    yield installation
      ? optional(unchecked(NAME, `${installation}, and the cluster has no node`))
      : missingAgent(question, eks);
  }
}

async function* checkNodes(
  question: Question,
  eks: EksEvidence,
  nodes: readonly KubeObject[],
  areUsed: boolean,
): AsyncGenerator<Step> {
  const pods = (await eks.agentPods()).filter(isRunning);
  if (pods.length === 0) {
    const installation = await eks.agentInstallation();
    const message = `no agent runs on any node, although ${installation}`;
    yield installation
      ? failed(NAME, { code: 'agent-not-on-node', message })
      : missingAgent(question, eks);
    return;
  }

  const agents = new Map(pods.map((pod) => [pod.spec.nodeName, pod]));
  const served = new Set(pods.filter(isReady).map(({ spec }) => spec.nodeName));
  const lacking = nodes.filter(({ metadata }) => !served.has(metadata.name));
  const ready = nodes.length - lacking.length;
  if (lacking.length === 0 || (!areUsed && ready > 0)) {
    const which = areUsed ? 'that run the pods' : 'that could run a pod';
    yield ok(NAME, `ready on ${ready} of the ${nodes.length} nodes ${which}`);
    return;
  }
  const bare = lacking.filter(({ metadata }) => !agents.has(metadata.name));
  if (bare.length > 0)
    yield failed(NAME, {
      code: 'agent-not-on-node',
      message: `${namesOf(bare)}: no agent runs there`,
    });
  const broken = lacking.filter(({ metadata }) => agents.has(metadata.name));
  const { namespace = '', name } = agents.get(broken[0]?.metadata.name)?.metadata ?? {};
  if (broken.length > 0 && name) {
    const logs = kubectl(question.fixTarget, namespace, 'logs', name, '--all-containers');
    const message = `${namesOf(broken)}: the agent is not ready`;
    const fix = `A node without IPv6 is the usual cause. Read why with: ${logs}`;
    yield failed(NAME, { code: 'agent-not-ready', message }, fix);
  }
}

function missingAgent(question: Question, eks: EksEvidence): Step {
  const message = 'the cluster has no Pod Identity agent';
  return failed(NAME, { code: 'agent-missing', message }, installAgentFix(question, eks));
}

function needsAgent(node: KubeObject): boolean {
  return !unsupportedKindOf(node) && !isAutoModeNode(node);
}

function namesOf(nodes: readonly KubeObject[]): string {
  return abridged(nodes.map(({ metadata }) => metadata.name));
}
