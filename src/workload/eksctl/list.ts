// Reads either list of workloads in a ClusterConfig.
import * as z from 'zod';
import { decode } from '../../config/schema.js';
import { type KeyPath, labelOf, type YamlData } from '../../config/yaml/data.js';
import { IamKubeError } from '../../core/error.js';
import { isJsonObject, type JsonObject } from '../../core/json.js';
import type { RoleSpec } from '../role-spec.js';
import { keyOf, type ServiceAccountName } from '../setup/names.js';
import { type ClusterConfig, withoutEmpty } from './cluster-config.js';
import { resolveFunctions, type Scope } from './functions.js';
import { setting } from './role-settings.js';

type ListedAccount = ServiceAccountName & { readonly roleOnly?: boolean };

/** An entry whose keys and name are checked. Its role matters only to a command that makes it. */
export interface Listed<T> extends ListedAccount {
  /** Resolves CloudFormation's functions, and throws if a setting is faulty. */
  read(scope: Scope): T;
}

export interface ListFormat<T> {
  readonly key: 'serviceAccounts' | 'podIdentityAssociations';
  /** Every key of an entry. */
  readonly keys: readonly string[];
  /** The keys that may hold functions. The others are the user's text, whatever they look like. */
  readonly templated: readonly string[];
  readonly identity: z.ZodType<ListedAccount>;
  readonly spec: z.ZodType<T>;
}

export function readList<T extends { role: RoleSpec }>(
  { file, path: source }: ClusterConfig,
  format: ListFormat<T>,
): Listed<T>[] {
  const listSchema = z.object({
    metadata: z.object({ tags: z.unknown().optional() }),
    iam: z.object({ [format.key]: z.array(z.unknown()).nullish() }).nullish(),
  });
  const keysSchema = z.strictObject(
    Object.fromEntries(format.keys.map((key) => [key, z.unknown().optional()])),
  );
  const { metadata, iam } = decode(file, listSchema);
  const items = iam?.[format.key];
  if (!items) throw new IamKubeError('file-invalid', `${source}: has no iam.${format.key}`);

  const seen = new Set<string>();
  return items.map((item, index) => {
    const path = ['iam', format.key, index];
    const entry = decodeAt(file, path, withoutEmpty(item), keysSchema);
    const identity = decodeAt(file, path, entry, format.identity);
    const key = keyOf(identity);
    if (seen.has(key)) throw file.errorAt(path, `${key}: appears twice`);
    seen.add(key);

    function read(scope: Scope): T {
      const spec = decodeAt(file, path, resolved(file, path, entry, format, scope), format.spec);
      if (spec.role.existingArn) return spec;
      // eksctl puts the cluster's tags on every role that it makes.
      const { tags } = resolved(file, ['metadata'], metadata, format, scope);
      const shared = decodeAt(file, ['metadata', 'tags'], tags ?? {}, setting.tags);
      return { ...spec, role: { ...spec.role, tags: { ...shared, ...spec.role.tags } } };
    }
    return { ...identity, read };
  });
}

function resolved(
  file: YamlData,
  path: KeyPath,
  entry: JsonObject,
  { templated }: ListFormat<unknown>,
  scope: Scope,
): JsonObject {
  const resolve = (value: unknown, ...steps: string[]): unknown =>
    resolveFunctions(value, [...path, ...steps], scope, (at, message) =>
      file.errorAt(at, labelOf(at) + message),
    );
  return mapValues(entry, (value, key) => {
    // A tag may well be named Ref.
    if (key === 'tags' && isJsonObject(value) && !Object.keys(value).some(isFunctionOnly)) {
      return mapValues(value, (text, tag) => resolve(text, key, tag));
    }
    return key === 'tags' || templated.includes(key) ? resolve(value, key) : value;
  });
}

function isFunctionOnly(key: string): boolean {
  return /^(?:Fn::|!)|\$\{/.test(key);
}

function mapValues(map: JsonObject, change: (value: unknown, key: string) => unknown): JsonObject {
  return Object.fromEntries(Object.entries(map).map(([key, value]) => [key, change(value, key)]));
}

/** As `decode`, for a value that stands for the one at `path` in the file. */
function decodeAt<T>(file: YamlData, path: KeyPath, value: unknown, schema: z.ZodType<T>): T {
  return decode({ ...file, value }, schema, path);
}
