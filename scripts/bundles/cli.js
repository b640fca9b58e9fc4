import { resolve } from 'node:path';

const UNDICI = resolve('src/cli/undici.ts');

// CommonJS, because Node's ES module loader alone takes longer than a cached token does.
export const bundle = {
  input: { iamkube: 'src/cli/main.ts' },
  preserveEntrySignatures: false,
  plugins: [
    {
      name: 'tuned-undici',
      resolveId: (id, importer) => (id === 'undici' && importer !== UNDICI ? UNDICI : null),
    },
  ],
  output: {
    dir: 'dist/cli',
    format: 'cjs',
    entryFileNames: '[name].cjs',
    chunkFileNames: '[name]-[hash].cjs',
    dynamicImportInCjs: false,
    minify: { mangle: false },
  },
};
