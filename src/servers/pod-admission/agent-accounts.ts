// The file that lists the accounts whose pods get container credentials from a node's agent.
import * as z from 'zod';
import { decode } from '../../config/schema.js';
import type { Sources } from '../../config/sources.js';
import { labelOf } from '../../config/yaml/data.js';
import { isJsonObject } from '../../core/json.js';
import { parseRoleFile } from './role-file.js';
import { identitiesIn } from './still-named.js';

/** The file is usually mounted from a ConfigMap, which holds no more than this. */
const MAX_FILE_BYTES = 1024 * 1024;

/** Go matches the names of JSON fields without regard to case. */
function respell(...names: string[]): (value: unknown) => unknown {
  const spelling = new Map(names.map((name) => [name.toLowerCase(), name]));
  return (value) => {
    if (!isJsonObject(value)) return value;
    const fields = Object.entries(value);
    return Object.fromEntries(
      fields.map(([key, it]) => [spelling.get(key.toLowerCase()) ?? key, it]),
    );
  };
}

const name = z
  .string()
  .trim()
  .regex(/^[a-z0-9][a-z0-9.-]*$/, 'is not a Kubernetes name');
const identity = z.preprocess(
  respell('namespace', 'serviceAccount'),
  z.object({ namespace: name, serviceAccount: name }),
);
const schema = z.preprocess(
  respell('identities'),
  z.strictObject({ identities: z.array(z.unknown()).nullish() }).nullable(),
);

/** The `namespace/name` of each account in the file. */
export function parseAgentAccounts(text: string, source: string): ReadonlySet<string> {
  const file = parseRoleFile(text, source);
  const items = decode(file, schema)?.identities ?? [];
  // Items are checked one at a time, as a report of every fault in the list could fill the heap.
  const keys = items.map((item, index) => {
    const { data, error } = identity.safeParse(item);
    if (data) return `${data.namespace}/${data.serviceAccount}`;
    const path = ['identities', index, ...(error.issues[0]?.path ?? [])];
    throw file.errorAt(path, `${labelOf(path)}${error.issues[0]?.message}`);
  });
  return new Set(keys);
}

export function followAgentAccounts(
  sources: Sources,
  path: string,
): { readonly current: ReadonlySet<string> } {
  return sources.followText<ReadonlySet<string>>('container-credentials', path, {
    maxBytes: MAX_FILE_BYTES,
    parse: (text) => parseAgentAccounts(text, path),
    whileBroken(current, text) {
      const named = identitiesIn(text);
      return new Set([...current].filter((account) => named.has(account)));
    },
  });
}
