import { chmodSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { build } from 'rolldown';
import { licenceNotices } from './licences.js';

const shared = {
  platform: 'node',
  // The AWS SDK's ES build can be tree-shaken; its CommonJS build cannot.
  resolve: { mainFields: ['module', 'main'], conditionNames: ['module', 'node', 'default'] },
};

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
