// Asks the cluster whether the caller may make a request. Its answer covers every authorizer.
import type { KubeClient } from '../../../kube/client.js';
import { type DeniedRequest, deniedStep, RBAC } from '../denial.js';
import { describeAsked } from '../request.js';
import { ok, reasonOf, type Step, unchecked } from '../step.js';

const API = 'authorization.k8s.io/v1';
const MAX_SHOWN = 8;

type AccessCheck = Omit<DeniedRequest, 'summary'>;

/** Tries the request asked for. With none, it fails only a caller who may do nothing at all. */
export function checkAccess(client: KubeClient, question: AccessCheck): Promise<Step> {
  return tryRequest(client, question).catch((error) => unchecked(RBAC, reasonOf(error).message));
}

async function tryRequest(client: KubeClient, question: AccessCheck): Promise<Step> {
  const { isNamed, isKnown: _, ...resourceAttributes } = question.request;
  const action = describeAsked(resourceAttributes);
  const { allowed, reason } = await review<{ allowed: boolean; reason?: string }>(
    client,
    'SelfSubjectAccessReview',
    { resourceAttributes },
  );
  const because = reason ? ` (${reason.replace(/^RBAC: /, '')})` : '';
  if (allowed) return ok(RBAC, `may ${action}${because}`);
  const summary = `403: may not ${action}`;
  if (isNamed) return deniedStep({ ...question, summary });

  const others = await resourcesWithRights(client, resourceAttributes.namespace);
  return others.length > 0
    ? ok(RBAC, `may not ${action}, but has rights on ${others.slice(0, MAX_SHOWN).join(', ')}`)
    : deniedStep({ ...question, summary: `${summary}, and has no other rights there` });
}

async function resourcesWithRights(client: KubeClient, namespace?: string): Promise<string[]> {
  const { resourceRules } = await review<{ resourceRules?: { resources?: string[] }[] }>(
    client,
    'SelfSubjectRulesReview',
    { namespace },
  );
  const all = new Set(resourceRules?.flatMap((rule) => rule.resources ?? []));
  return [...all].filter((resource) => !resource.startsWith('selfsubject'));
}

async function review<T>(client: KubeClient, kind: string, spec: object): Promise<T> {
  const path = `/apis/${API}/${kind.toLowerCase()}s`;
  return (await client.create<{ status: T }>(path, { apiVersion: API, kind, spec })).status;
}
