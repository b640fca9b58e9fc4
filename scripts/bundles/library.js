import { readFileSync } from 'node:fs';

const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));

// The AWS SDK is bundled: its packages depend on each other by range, and newer ones need Node 22.
export const bundle = {
  input: { index: 'src/index.ts', authn: 'src/authn/index.ts', sandbox: 'src/sandbox/index.ts' },
  external: Object.keys(dependencies).map((name) => new RegExp(`^${name}(/|$)`)),
  // What the CLI loads lazily, the sandbox entry may need at once.
  checks: { ineffectiveDynamicImport: false },
  output: { dir: 'dist/lib', format: 'esm' },
};
