// `npm run build:standalone [-- OUTFILE]`: the two token commands as one executable with no Node.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { build } from 'rolldown';
import { COMPILE_FLAGS, shared } from './bundle-options.js';
import { bundle } from './bundles/cli.js';

const outfile = resolve(process.argv[2] ?? 'dist/standalone/iamkube-token');
const dir = mkdtempSync(join(tmpdir(), 'iamkube-standalone-'));

// A cache hit rarely calls node:os, which Bun would load up front.
const LAZY_OS = ['homedir', 'hostname']
  .map((name) => `export const ${name} = () => process.getBuiltinModule('node:os').${name}();`)
  .join('\n');

function compile(...more) {
  const args = ['build', ...COMPILE_FLAGS, ...more, 'iamkube-token.js', `--outfile=${outfile}`];
  const stdio = ['ignore', 'ignore', 'inherit'];
  execFileSync(resolve('node_modules/.bin/bun'), args, { cwd: dir, stdio });
}

try {
  // Bundled first as for Node: Bun would swap undici for a stand-in that lacks what we use.
  await build({
    ...shared,
    ...bundle,
    plugins: [
      {
        name: 'bun-hash',
        load: (id) =>
          id === resolve('src/aws/hash.ts') ? readFileSync('src/aws/hash.bun.ts', 'utf8') : null,
      },
      {
        name: 'lazy-os',
        resolveId: (id, importer) =>
          id === 'node:os' && importer.startsWith(resolve('src')) ? '\0lazy-os' : null,
        load: (id) => (id === '\0lazy-os' ? LAZY_OS : null),
      },
    ],
    input: { 'iamkube-token': 'src/cli/standalone.ts' },
    output: { dir, format: 'esm', entryFileNames: '[name].js' },
  });
  compile();
  // A sample run records which bytecode a repeat call uses, so that the build can put it together.
  const order = join(dir, 'order');
  const env = { HOME: dir, AWS_ACCESS_KEY_ID: 'A', AWS_SECRET_ACCESS_KEY: 'S' };
  const sample = (more) =>
    execFileSync(outfile, ['token', '-i', 'a'], { env: { ...env, ...more } });
  sample();
  sample({ BUN_BYTECODE_ORDER_OUT: order });
  compile(`--bytecode-order=${order}`);
} finally {
  rmSync(dir, { recursive: true, force: true });
}
