// Trust: nothing in the file. The Go server rejects it whole for one mistyped value or one entry
// without its key, and then no entry of it is live. By default such a file is broken here too.

import { readYaml } from '../../config/yaml/read.js';
import { type Node, pairsOf, textOf } from '../../config/yaml/tree.js';
import { checkTextFits } from '../limits.js';
import { type Mappings, SECTIONS } from '../model.js';
import { knownKey, locateIn, Reader, unreadable } from './reader.js';
import { readSection } from './section.js';

const KEYS = [...SECTIONS, 'Version', 'LastUpdatedDateTime'] as const;

type GoType = 'text' | readonly [GoType] | { readonly [key: string]: GoType };
const GRANT = { username: 'text', groups: ['text'], userid: 'text' } as const;
const SSO = { permissionSetName: 'text', accountID: 'text', partition: 'text' } as const;
/** The Go server's `DynamicFileData`. */
const FILE_TYPE: GoType = {
  Version: 'text',
  LastUpdatedDateTime: 'text',
  mapRoles: [{ ...GRANT, rolearn: 'text', sso: SSO }],
  mapUsers: [{ ...GRANT, userarn: 'text' }],
  mapAccounts: ['text'],
};

export interface DynamicFile extends Mappings {
  /** Unix seconds, as written. */
  readonly lastUpdatedDateTime?: string;
}

export interface DynamicFileRules {
  /** Matches callers on `userid`, so that a role made again under its old name gets nothing. */
  userIdStrict?: boolean;
  /** Uses the sound entries of a file that the Go server rejects whole. */
  lenientMappings?: boolean;
}

/** Reads the JSON of the DynamicFile backend. A fault of the whole file breaks all three sections. */
export function parseDynamicFile(
  text: string,
  source: string,
  { userIdStrict, lenientMappings }: DynamicFileRules = {},
): DynamicFile {
  checkTextFits(text, source);
  const reader = new Reader('DynamicFile', locateIn(text, source), userIdStrict);
  let root: Node;
  try {
    [root] = readYaml(text, { dialect: 'json' }) as [Node];
  } catch (fault) {
    return unreadable('DynamicFile', fault, text, reader.locate, 'none of the file is used');
  }
  if (root.type !== 'map') {
    reader.markBroken(SECTIONS, text);
    reader.wrongType(root, 'the file', 'a map', '');
    return reader.mappings;
  }

  const fields = reader.fields(root, KEYS);
  for (const section of SECTIONS) {
    const list = fields[section]?.value;
    if (list) readSection(reader, section, list, text);
  }
  const rejection = lenientMappings ? undefined : findRejection(root, userIdStrict);
  if (rejection) {
    reader.markBroken(SECTIONS, text);
    reader.error(rejection, rejection.code, `${rejection.fault}, so none of the file is used`);
  }
  return {
    ...reader.mappings,
    lastUpdatedDateTime: textOf(fields.LastUpdatedDateTime?.value),
  };
}

interface Rejection {
  readonly offset: number;
  readonly code: 'mapping-wrong-type' | 'mapping-no-subject';
  readonly fault: string;
}

function findRejection(root: Node, userIdStrict = false): Rejection | undefined {
  return (
    findMistyped(root, FILE_TYPE, 'the file') ??
    findKeyless(fieldOf(root, 'mapRoles'), userIdStrict ? 'userid' : 'rolearn') ??
    findKeyless(fieldOf(root, 'mapUsers'), userIdStrict ? 'userid' : 'userarn')
  );
}

/** The first value that Go's JSON decoder cannot put into its type. It skips null and unknown keys. */
function findMistyped(node: Node, type: GoType, name: string): Rejection | undefined {
  if (node.type === 'null') return undefined;
  const mistyped = (expected: string): Rejection => {
    return { offset: node.offset, code: 'mapping-wrong-type', fault: `${name} is not ${expected}` };
  };
  if (type === 'text') return node.type === 'text' ? undefined : mistyped('text in quotes');
  if (Array.isArray(type)) {
    if (node.type !== 'list') return mistyped('a list');
    for (const item of node.items) {
      const found = findMistyped(item, type[0], `an item of ${name}`);
      if (found) return found;
    }
    return undefined;
  }
  if (node.type !== 'map') return mistyped('a map');
  const fields = type as Readonly<Record<string, GoType>>;
  for (const { key, value } of node.pairs) {
    const field = knownKey(key, Object.keys(fields));
    const found = field && findMistyped(value, fields[field] as GoType, field);
    if (found) return found;
  }
  return undefined;
}

function findKeyless(list: Node | undefined, key: string): Rejection | undefined {
  const items = list?.type === 'list' ? list.items : [];
  const entry = items.find((item) => !textOf(fieldOf(item, key)));
  return entry && { offset: entry.offset, code: 'mapping-no-subject', fault: `there is no ${key}` };
}

function fieldOf(map: Node, key: string): Node | undefined {
  return pairsOf(map).findLast((it) => knownKey(it.key, [key]))?.value;
}
