// A ServiceAccount's role annotation.
import { IamKubeError } from '../../../core/error.js';
import type { Plan } from '../../../core/plan.js';
import { quote } from '../../../core/quote.js';
import type { KubeClient } from '../../../kube/client.js';
import type { KubeObject } from '../../../kube/types.js';
import type { ServiceAccountSpec } from '../../eksctl/service-accounts.js';
import type { TextMap, WorkloadPlan } from '../../output/resources.js';
import {
  keyOf,
  type ServiceAccountName,
  USES_POD_IDENTITY,
  WRITTEN_ROLE,
} from '../../setup/names.js';
import {
  isMadeByUs,
  nameOf,
  planAccountDeletion,
  planAccountPatch,
  planNewAccount,
  serviceAccountPath,
} from '../../setup/service-account.js';
import { annotationNames } from '../annotations.js';
import { DEFAULT_SETTINGS } from '../settings.js';

export interface AccountOptions {
  readonly annotationPrefix: string;
  /** For accounts whose own annotations name none. */
  readonly audience?: string;
  /** Whether an account that someone else made may be given a role. */
  readonly overrideExistingServiceaccounts?: boolean;
}

export function audienceOf({ metadata }: ServiceAccountSpec, options: AccountOptions): string {
  const annotated = metadata.annotations?.[annotationNames(options.annotationPrefix).audience];
  const audience = annotated ?? options.audience ?? DEFAULT_SETTINGS.audience;
  // `${` would start a policy variable.
  if (/^[!-~]{1,255}$/.test(audience) && !audience.includes('${')) return audience;
  throw new IamKubeError('usage', `${quote(audience)} cannot be an audience`);
}

/** Whether iamkube gave the account its role, or made it and not for Pod Identity. */
export function isSetUpForIrsa(account: KubeObject): boolean {
  return !!account.metadata.annotations?.[WRITTEN_ROLE] || isMadeForIrsaAlone(account);
}

function isMadeForIrsaAlone(account: KubeObject): boolean {
  return isMadeByUs(account) && !account.metadata.annotations?.[USES_POD_IDENTITY];
}

export async function planAccount(
  plan: WorkloadPlan,
  kube: KubeClient,
  spec: ServiceAccountSpec,
  roleArn: string,
  options: AccountOptions,
): Promise<void> {
  const { namespace, name, labels: wantedLabels = {} } = spec.metadata;
  const key = keyOf(spec.metadata);
  const existing = await kube.get<KubeObject>(serviceAccountPath(spec.metadata));
  const { roleArn: roleKey, audience: audienceKey } = annotationNames(options.annotationPrefix);
  const current = existing?.metadata.annotations ?? {};
  const audience = audienceOf(spec, options);
  // An attached role's trust is not ours, so there the account's audience stands unless one is given.
  const setsAudience =
    (!spec.role.existingArn || options.audience) &&
    audience !== (current[audienceKey] ?? DEFAULT_SETTINGS.audience);
  const wanted = {
    ...spec.metadata.annotations,
    ...(setsAudience && { [audienceKey]: audience }),
    [roleKey]: roleArn,
  };
  const resource = { namespace, name, existing, labels: wantedLabels, annotations: wanted };
  plan.resources.push({ kind: 'account', ...resource });

  const labels = missingFrom(existing?.metadata.labels, wantedLabels);
  const annotations = missingFrom(current, wanted);
  const details = [...describe('label', labels), ...describe('annotation', annotations)];
  if (details.length === 0) return;
  const marked = { ...annotations, ...(roleKey in annotations && { [WRITTEN_ROLE]: roleArn }) };
  const keys = { labels, annotations: marked };
  if (!existing) return planNewAccount(plan, kube, spec.metadata, keys, details);

  const isManaged = isMadeByUs(existing) || isSetUpForIrsa(existing);
  if (!isManaged && !options.overrideExistingServiceaccounts) {
    const message = `ServiceAccount ${key} exists and iamkube did not make it; pass --override-existing-serviceaccounts to annotate it, or --role-only to leave it alone`;
    throw new IamKubeError('setup-conflict', message);
  }
  const replaced = roleKey in annotations ? current[roleKey] : undefined;
  planAccountPatch(plan, kube, existing, keys, {
    summary: `write ServiceAccount ${key}`,
    details: replaced ? [...details, `in place of ${quote(replaced)}`] : details,
  });
  plan.notes.push(`Running pods of ${key} change only when they are recreated.`);
  if (replaced) plan.notes.push(`${quote(replaced)} is not edited, and may still trust ${key}.`);
}

/** Deletes an account that iamkube made for IRSA. From any other it takes only the role that it wrote. */
export async function planAccountRemoval(
  plan: Plan,
  kube: KubeClient,
  account: ServiceAccountName,
  annotationPrefix: string,
): Promise<void> {
  const existing = await kube.get<KubeObject>(serviceAccountPath(account));
  if (!existing || existing.metadata.deletionTimestamp) return;
  const { annotations = {} } = existing.metadata;
  const roleKey = annotationNames(annotationPrefix).roleArn;
  const roleArn = annotations[roleKey];

  if (isMadeForIrsaAlone(existing)) planAccountDeletion(plan, kube, existing);
  else if (roleArn && roleArn === annotations[WRITTEN_ROLE]) {
    planAnnotationRemoval(plan, kube, existing, roleKey);
  } else if (roleArn) {
    plan.notes.push(
      `ServiceAccount ${keyOf(account)} keeps its role annotation, which iamkube did not write.`,
    );
  }
}

export function planAnnotationRemoval(
  plan: Plan,
  kube: KubeClient,
  existing: KubeObject,
  roleKey: string,
): void {
  const annotations = { [roleKey]: null, [WRITTEN_ROLE]: null };
  const summary = `remove the role annotation of ServiceAccount ${keyOf(nameOf(existing))}`;
  planAccountPatch(plan, kube, existing, { annotations }, { summary });
}

function missingFrom(current: TextMap | undefined, wanted: TextMap): TextMap {
  return Object.fromEntries(Object.entries(wanted).filter(([key, it]) => current?.[key] !== it));
}

function describe(kind: string, entries: TextMap): string[] {
  return Object.entries(entries).map(([key, value]) => `${kind} ${key} = ${quote(value, 2048)}`);
}
