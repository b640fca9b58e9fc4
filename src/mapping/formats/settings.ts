// The keys of a server config that are not mappings, as plain data with every scalar as text.
import { failIn, type YamlData } from '../../files/yaml.js';
import { SECTIONS } from '../model.js';
import { dataOf } from '../syntax/data.js';
import { type Node, plainScalar, SyntaxFault } from '../syntax/tree.js';
import { knownKey } from './reader.js';

/** The three lists of mappings come out as null. Throws `file-invalid`, with the line. */
export function readSettings(documents: readonly Node[], text: string, source: string): YamlData {
  const fail = failIn(text, source);
  const [root, ...others] = documents;
  const second = others.find(({ type }) => type !== 'null');
  if (second) throw fail(second.offset, 'expected one YAML document');
  try {
    const skips = (key: string): boolean => knownKey(key, SECTIONS) !== undefined;
    return dataOf(root ?? plainScalar('', 0), fail, { skips });
  } catch (fault) {
    throw fault instanceof SyntaxFault ? fail(fault.offset, fault.message) : fault;
  }
}
