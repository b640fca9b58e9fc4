// What aws-iam-authenticator 0.7.18, and so EKS, does where iamkube differs. This only ever
// explains: nothing here decides who gets in.
import { type CallerIdentity, type IndexOptions, MappingIndex } from './lookup.js';
import { type BackendMode, describePlace, type Entry, type Mappings } from './model.js';

/** EKS reads only aws-auth, and has no SSO matching. */
export function upstreamName(mode: BackendMode, entry?: Entry): string {
  const onEks = mode === 'EKSConfigMap' && entry?.match !== 'sso';
  return onEks ? 'EKS and aws-iam-authenticator' : 'aws-iam-authenticator';
}

/** The entry that the Go server would use for a caller. */
export function findUpstream(
  caller: CallerIdentity,
  sources: readonly Mappings[],
  options: IndexOptions,
): Entry | undefined {
  for (const { entries } of sources) {
    const index = new MappingIndex(entries, { ssoRoleMatch: options.ssoRoleMatch });
    const found = index.find(caller);
    const entry = found?.section === 'mapRoles' ? found : (index.findSsoPrefix(caller) ?? found);
    if (entry) return entry;
  }
  return undefined;
}

/** Puts into words how the Go server's choice of entry differs from ours, if it does. */
export function describeDifference(
  mode: BackendMode,
  ours: Entry | undefined,
  theirs: Entry | undefined,
): string | undefined {
  const on = `on ${upstreamName(mode, ours ?? theirs)}`;
  if (ours === theirs) {
    const unnamed = ours && ours.match !== 'account' && !ours.username;
    return unnamed ? `${on} the username would be empty; give the entry one` : undefined;
  }
  const outcome = theirs
    ? `${on} the entry at ${describePlace(theirs)} would apply`
    : `${on} this caller would be refused`;
  const dead = ours?.upstreamFault;
  if (dead) return `${outcome}; the entry at ${describePlace(ours)} never matches there: ${dead}`;
  return `${outcome}: a permission set there also matches longer names that start with its own`;
}
