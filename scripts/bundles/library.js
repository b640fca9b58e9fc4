import { readFileSync } from 'node:fs';

const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));

// devDependencies are bundled. The AWS SDK must be: its packages depend on each other by range, and
// newer ones need Node 22. The others are, to keep the install under 30 MB.
export const bundle = {
  input: { index: 'src/index.ts', authn: 'src/authn/index.ts', sandbox: 'src/sandbox/index.ts' },
  external: Object.keys(dependencies).map((name) => new RegExp(`^${name}(/|$)`)),
  // What the CLI loads lazily, the sandbox entry may need at once.
  checks: { ineffectiveDynamicImport: false },
  output: { dir: 'dist/lib', format: 'esm' },
};
