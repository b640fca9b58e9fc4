// Trust: the identity's account and role, but not its session name. This file turns a verified AWS
// identity into a Kubernetes user. The entry that matches decides: if it cannot be applied, the
// caller is refused and does not fall through to a broader entry.
import type { AwsIdentity } from '../aws/identity.js';
import type { ReasonCode } from '../core/codes.js';
import { quote } from '../core/quote.js';
import { denied, type Refusal, unavailable } from '../core/verdict.js';
import type { CallerIdentity, MappingIndex } from './lookup.js';
import { type BackendMode, describeBackend, describePlace, type Entry } from './model.js';
import { expand, uses } from './template.js';

const INSTANCE_ID = /^i-(?:\w{8}|\w{17})$/;

export interface Backend {
  readonly mode: BackendMode;
  /** Read on every request. Undefined while the backend has not loaded yet. */
  readonly index: MappingIndex | undefined;
  /** Usernames that this backend may not give out. Case matters. */
  readonly reservedPrefixes?: readonly string[] | undefined;
  /** Set while a broken file has withdrawn entries: `index` as it would be with them. */
  readonly indexIfWhole?: MappingIndex | undefined;
}

/** Answers `{{EC2PrivateDNSName}}` for a well-formed instance ID. */
export type PrivateDnsResolver = (instanceId: string) => Promise<string | Refusal>;

export interface Mapped {
  readonly kind: 'mapped';
  readonly username: string;
  readonly groups: readonly string[];
  readonly backend: BackendMode;
  readonly entry: Entry;
}

interface Match {
  readonly backend: Backend;
  readonly entry: Entry;
}

/** Tries the backends in order. Only the config file may answer ahead of one that is loading. */
export async function mapIdentity(
  identity: AwsIdentity,
  backends: readonly Backend[],
  resolvePrivateDns?: PrivateDnsResolver,
): Promise<Mapped | Refusal> {
  const match = findEntry(identity, backends);
  const waiting = loadingAhead(match, backends)?.mode;
  if (waiting) {
    const message = `the mappings in ${describeBackend(waiting)} have not loaded yet`;
    return unavailable('mapping-not-loaded', message, { backend: waiting });
  }
  if (!match) return unmapped(identity, backends);
  const lost = withdrawnAhead(identity, match, backends);
  if (lost) return refuse(lost, 'mapping-withdrawn', 'cannot apply while a mapping file is broken');

  const { backend, entry } = match;
  if (entry.username === null) {
    return refuse(match, 'mapping-wrong-type', 'has a username that is not text');
  }
  const dnsName = needsInstance(entry) ? await dnsNameOf(identity, match, resolvePrivateDns) : '';
  if (typeof dnsName !== 'string') return dnsName;

  const fill = (template: string): string => expand(template, identity, dnsName);
  const username = entry.username ? fill(entry.username) : identity.canonicalArn;
  if (!username) {
    return refuse(match, 'mapping-username-empty', 'gives an empty username to this caller');
  }
  const reserved = backend.reservedPrefixes?.find(
    (prefix) => prefix && username.startsWith(prefix),
  );
  if (reserved && entry.match !== 'account') {
    const fault = `gives the username ${quote(username)}, but ${quote(reserved)} is reserved`;
    return refuse(match, 'mapping-reserved-prefix', fault);
  }
  const groups = entry.groups.map(fill).filter(Boolean);
  return { kind: 'mapped', username, groups, backend: backend.mode, entry };
}

export function needsInstance({ username, groups }: Entry): boolean {
  const asks = (template: string): boolean => uses(template, 'EC2PrivateDNSName');
  return asks(username ?? '') || groups.some(asks);
}

export function findEntry(
  identity: CallerIdentity,
  backends: readonly Backend[],
): Match | undefined {
  let withPath: Match | undefined;
  for (const backend of backends) {
    const entry = backend.index?.find(identity);
    // The Go server stops at an `sso` entry for a shorter name, so what follows it is dead there.
    if (entry?.section !== 'mapRoles' && backend.index?.findSsoPrefix(identity)) return undefined;
    if (!entry) continue;
    // A pathless entry for the role wins even from a later backend: on the Go server it is live.
    if (entry.match === 'role-with-path') withPath ??= { backend, entry };
    else return entry.match === 'account' && withPath ? withPath : { backend, entry };
  }
  return withPath;
}

async function dnsNameOf(
  { sessionName }: AwsIdentity,
  match: Match,
  resolve: PrivateDnsResolver | undefined,
): Promise<string | Refusal> {
  const needs = 'uses {{EC2PrivateDNSName}}, but';
  if (!INSTANCE_ID.test(sessionName)) {
    return refuse(
      match,
      'mapping-not-an-instance',
      `${needs} the session name is not an instance ID`,
    );
  }
  const name = await resolve?.(sessionName);
  return name || refuse(match, 'mapping-no-dns-name', `${needs} the instance's name is not known`);
}

function refuse({ backend, entry }: Match, code: ReasonCode, fault: string): Refusal {
  const place = describePlace(entry);
  return denied(code, `the entry at ${place} ${fault}`, { backend: backend.mode, entry: place });
}

/** A backend that has not loaded, and might map the caller differently once it has. */
function loadingAhead(match: Match | undefined, backends: readonly Backend[]): Backend | undefined {
  // The roles and users of the config file can sign in before the other backends have loaded, so
  // that break-glass admins get in while the API server is down.
  if (match?.backend.mode === 'MountedFile' && match.entry.match !== 'account') return undefined;
  const isFinal = match && match.entry.match !== 'role-with-path';
  const rivals = isFinal ? backends.slice(0, backends.indexOf(match.backend)) : backends;
  return rivals.find(({ index }) => !index);
}

/** A broken file may only take access away, so it must not uncover an entry that it hides when whole. */
function withdrawnAhead(
  caller: CallerIdentity,
  match: Match,
  backends: readonly Backend[],
): Match | undefined {
  if (!backends.some(({ indexIfWhole }) => indexIfWhole)) return undefined;
  const asIfWhole = backends.map((it) => ({ mode: it.mode, index: it.indexIfWhole ?? it.index }));
  const first = findEntry(caller, asIfWhole);
  return first?.entry === match.entry ? undefined : (first ?? match);
}

function unmapped(identity: AwsIdentity, backends: readonly Backend[]): Refusal {
  for (const backend of backends) {
    const prefix = backend.index?.findSsoPrefix(identity);
    if (prefix) {
      const fault = `is for a permission set with a shorter name, and stops later entries from matching ${quote(identity.canonicalArn)}; add an entry for this role or its permission set to the same mapRoles`;
      return refuse({ backend, entry: prefix }, 'identity-not-mapped', fault);
    }
    const entry = backend.index?.findDead(identity);
    if (entry) {
      const fault = `for ${quote(entry.subject)} never matches: ${entry.upstreamFault}`;
      return refuse({ backend, entry }, 'mapping-entry-dead', fault);
    }
  }
  const sources = new Set(backends.map(({ mode }) => describeBackend(mode)));
  const where = sources.size > 0 ? ` in ${[...sources].join(' or ')}` : '';
  return denied('identity-not-mapped', `${quote(identity.canonicalArn)} is not mapped${where}`);
}
