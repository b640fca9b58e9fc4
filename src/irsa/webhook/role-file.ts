// The two files that give accounts a role. They are read while pods wait, and the YAML parser takes
// about a second for each megabyte, so it is kept for what is not plain JSON and for naming a line.
import { parseYaml, type YamlFile } from '../../files/yaml.js';
import { IamKubeError } from '../../verdict/error.js';

/** More than a megabyte of real entries has. Each can take kilobytes to parse. */
const MAX_ITEMS = 100_000;

/** As `parseYaml`, with every scalar but null as text. */
export function parseRoleFile(text: string, source: string): YamlFile {
  if (text.split(/[,\n]/, MAX_ITEMS + 1).length > MAX_ITEMS) {
    throw new IamKubeError('file-invalid', `${source}: over ${MAX_ITEMS} lines and items`);
  }
  const asYaml = (): YamlFile => parseYaml(text, source, { scalarsAsText: true });
  const value = plainJson(text);
  if (!value) return asYaml();
  return {
    value,
    errorAt: (path, message) => asYaml().errorAt(path, message),
    get document() {
      return asYaml().document;
    },
  };
}

/** Undefined unless the text is JSON in which no key can have been repeated. */
function plainJson(text: string): unknown {
  // The reviver is also called for the whole document.
  let keysKept = -1;
  try {
    const value: unknown = JSON.parse(text, function (this: unknown, _, it: unknown) {
      if (!Array.isArray(this)) keysKept++;
      return typeof it === 'object' ? it : `${it}`;
    });
    // This counts every key that was written, and at worst some text that looks like one.
    return keysKept === text.match(/"\s*:/g)?.length ? value : undefined;
  } catch {
    return undefined;
  }
}
