import type { AwsIdentity } from '../aws/identity.js';
import { IamKubeError } from '../core/error.js';
import type { Refusal } from '../core/verdict.js';
import { parseAwsAuth } from './formats/aws-auth.js';
import { locateAt, locateIn } from './formats/reader.js';
import { loadMappings } from './load.js';
import { type Mapped, mapIdentity, type PrivateDnsResolver } from './mapper.js';
import { asReason, type MappingFinding, SECTIONS } from './model.js';

interface MappedUser {
  /** A template. Default: the caller's canonical ARN. */
  username?: string;
  /** Templates. */
  groups?: readonly string[];
}

export type RoleMapping = MappedUser &
  (
    | { rolearn: string }
    | { sso: { permissionSetName: string; accountID: string; partition?: string } }
  );

export type UserMapping = MappedUser & { userarn: string };

/** Each list may also be YAML text, so the `data` of aws-auth can be spread in as it is. */
export interface IdentityMapperOptions {
  mapRoles?: readonly RoleMapping[] | string;
  mapUsers?: readonly UserMapping[] | string;
  mapAccounts?: readonly string[] | string;
  /** Whether `sso` entries match. Default: false, as on the server. */
  ssoRoleMatch?: boolean;
  /**
   * Lets entries match that aws-iam-authenticator ignores. Warning: an entry for `role/team/Admin`
   * then matches any role named Admin in that account. Default: false.
   */
  lenientMappings?: boolean;
  /** Refuses a caller whose username would start with one of these. */
  reservedPrefixes?: readonly string[];
  /** Answers `{{EC2PrivateDNSName}}`. Without it, entries that use that refuse their callers. */
  resolvePrivateDns?: PrivateDnsResolver;
  /** Receives each error and warning; the sound entries still work. Default: an error throws. */
  onFinding?(finding: MappingFinding): void;
}

export interface IdentityMapper {
  /** Pass only an identity that has been verified. */
  map(identity: AwsIdentity): Promise<Mapped | Refusal>;
}

/**
 * Maps AWS identities to Kubernetes users by the rules of aws-auth.
 *
 * @example
 * const mapper = createIdentityMapper({
 *   mapRoles: [{ rolearn: 'arn:aws:iam::111122223333:role/Admin', groups: ['admins'] }],
 * });
 * const result = await mapper.map(identity);
 * if (result.kind === 'mapped') console.log(result.username, result.groups);
 */
export function createIdentityMapper(options: IdentityMapperOptions): IdentityMapper {
  const { reservedPrefixes, resolvePrivateDns, onFinding = throwIfError } = options;
  const data: Record<string, string> = {};
  for (const section of SECTIONS) {
    const list = options[section] ?? [];
    data[section] = typeof list === 'string' ? list : oneEntryPerLine(list);
  }
  const mappings = parseAwsAuth(data, (key, text) => ({
    key: locateAt(key),
    value: locateIn(text, key),
  }));
  const { index, findings } = loadMappings(mappings, options);
  for (const finding of findings) onFinding(finding);

  const backends = [{ mode: mappings.mode, index, reservedPrefixes }];
  return { map: (identity) => mapIdentity(identity, backends, resolvePrivateDns) };
}

/** So that a finding's line is the entry's number. */
function oneEntryPerLine(list: readonly unknown[]): string {
  return `[${list.map((entry) => JSON.stringify(entry)).join(',\n')}]`;
}

function throwIfError(finding: MappingFinding): void {
  // A dead entry is reported in the refusal of its own caller.
  if (finding.severity !== 'error' || finding.code === 'mapping-entry-dead') return;
  throw new IamKubeError(finding.code, asReason(finding).message);
}
