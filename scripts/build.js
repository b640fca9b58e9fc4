import { chmodSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { build } from 'rolldown';
import { shared } from './bundle-options.js';
import { licenceNotices } from './licences.js';

rmSync('dist', { recursive: true, force: true });
const results = await Promise.all(
  readdirSync('scripts/bundles').map(async (file) => {
    const { bundle } = await import(`./bundles/${file}`);
    return build({ ...shared, ...bundle });
  }),
);
const modules = results.flatMap(({ output }) => output.flatMap((chunk) => chunk.moduleIds ?? []));
writeFileSync('dist/THIRD-PARTY-LICENSES.txt', licenceNotices(modules));
chmodSync('dist/cli/iamkube.cjs', 0o755);
