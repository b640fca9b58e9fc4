// What `access grant`, `revoke` and `apply` ask for. run-plan.ts does the rest.
import { principalKey } from '../../access/model/identities.js';
import type { AccessPicture } from '../../access/model/picture.js';
import { ACCESS_POLICIES, accessPolicyArn } from '../../access/model/policies.js';
import { hasNameOf } from '../../access/model/principal-name.js';
import { accessConfigOf } from '../../access/plan/access-config.js';
import { draftApply } from '../../access/plan/apply.js';
import { draftGrant, formerEntriesOf, type Rights } from '../../access/plan/grant.js';
import { draftReduction, draftRevoke, draftStaleRemoval } from '../../access/plan/revoke.js';
import { joinPolicies } from '../../access/plan/wanted.js';
import { resolveArns, resolvePrincipal } from '../../access/read/principal.js';
import { parseArn } from '../../aws/arn.js';
import { IamKubeError } from '../../core/error.js';
import { readClusterConfig } from '../../workload/eksctl/cluster-config.js';
import { usageError } from '../failure.js';
import type { Io } from '../io.js';
import type { PlanFlags } from './flags.js';
import { runPlan } from './run-plan.js';

interface RightsFlags extends PlanFlags {
  policy?: string[];
  namespace?: string[];
  group?: string[];
}

export function runGrant(
  text: string,
  flags: RightsFlags & { username?: string },
  io: Io,
): Promise<void> {
  checkRights(flags);
  return runPlan(flags, io, {
    only: hasNameOf(text),
    async prepare(target, picture) {
      const principal = await resolvePrincipal(target, text);
      const rights = { ...rightsOf(flags, principal.arn), username: flags.username };
      const former = formerEntriesOf(picture, principal.arn);
      return (draft) => draftGrant(draft, principal, rights, former);
    },
  });
}

export function runRevoke(
  text: string,
  flags: RightsFlags & { keepAccount?: boolean },
  io: Io,
): Promise<void> {
  checkRights(flags);
  return runPlan(flags, io, {
    only: hasNameOf(text),
    isRevocation: true,
    async prepare(target, picture) {
      const known = principalsIn(picture);
      const { arn, former, exists, underOtherPath } = await resolvePrincipal(target, text, known);
      const isPartial = Boolean(flags.policy || flags.group);
      // Rows and entries are found by a role's name, so they would be those of a role that is not meant.
      if (underOtherPath && principalKey(underOtherPath) === principalKey(arn)) {
        const hasEntry = picture.accessEntries.some(({ principalArn }) => principalArn === arn);
        if (hasEntry && !isPartial) return (draft) => draftStaleRemoval(draft, arn, underOtherPath);
        const message = `IAM has no ${arn}, only ${underOtherPath}; if you mean that role, give its ARN`;
        throw new IamKubeError('principal-not-found', message);
      }
      const arns = new Map([...former, arn].map((it) => [principalKey(it), it]));
      // A mistyped ARN has nothing to revoke either, and must not pass for a leaver who is gone.
      const namesakes = known.filter(hasNameOf(text)).filter((it) => !arns.has(principalKey(it)));
      return (draft) => {
        if (exists === false) draft.notes.add(`IAM has no ${arn}.`);
        for (const it of namesakes) draft.notes.add(`${it} has the same name, and is not meant.`);
        if (isPartial) draftReduction(draft, arn, rightsOf(flags, arn));
        else draftRevoke(draft, [...arns.values()], flags.keepAccount ?? false);
      };
    },
  });
}

export function runApply(flags: PlanFlags & { configFile: string }, io: Io): Promise<void> {
  const { cluster, region = flags.region, file } = readClusterConfig(flags.configFile);
  const config = accessConfigOf(file);
  const differs = (what: string): IamKubeError =>
    usageError(`${what} differs from that of ${flags.configFile}`);
  if ((flags.cluster ?? cluster) !== cluster) throw differs('--cluster');
  if ((flags.region ?? region) !== region) throw differs('--region');
  const byContext = !!(flags.context || flags.kubeconfig);
  // As in eksctl: the profile's region may hold another cluster of the same name.
  if (!byContext && !region) throw file.errorAt(['metadata'], 'has no metadata.region');

  const arns = [...config.entries, ...config.mappings].map(({ principalArn }) => principalArn);
  const keys = new Set(arns.map(principalKey));
  return runPlan({ ...flags, region, cluster: byContext ? undefined : cluster }, io, {
    only: (arn) => keys.has(principalKey(arn)),
    async prepare(target) {
      const eks = target.eks?.cluster;
      if (eks && (eks.name !== cluster || eks.region !== (region ?? eks.region))) {
        throw differs(`the context's cluster, ${eks.arn},`);
      }
      const resolved = await resolveArns(target, arns);
      return (draft) => draftApply(draft, config, resolved);
    },
  });
}

function checkRights({ policy, namespace }: RightsFlags): void {
  if (namespace && !policy) throw usageError('--namespace needs --policy');
}

function rightsOf(
  { policy = [], namespace, group = [] }: RightsFlags,
  principalArn: string,
): Rights {
  const { partition = '' } = parseArn(principalArn) ?? {};
  const policies = policy.map((text) => {
    const known = ACCESS_POLICIES[text as keyof typeof ACCESS_POLICIES];
    return {
      policyArn: known ? accessPolicyArn(partition, known.name) : text,
      namespaces: namespace,
    };
  });
  return { policies: joinPolicies(policies), groups: group };
}

function principalsIn({ accessEntries, mappings, gaps }: AccessPicture): string[] {
  return [
    ...accessEntries.map(({ principalArn }) => principalArn),
    ...gaps.flatMap(({ principalArn }) => principalArn ?? []),
    ...mappings.flatMap(({ entries }) => entries.map(({ subject }) => subject)),
  ];
}
