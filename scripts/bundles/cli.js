// CommonJS, because Node's ES module loader alone takes longer than a cached token does.
export const bundle = {
  input: { iamkube: 'src/cli/main.ts' },
  // On Node 20 the SDK prints a notice, which kubectl would show on every command.
  transform: {
    define: { 'process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED': '"true"' },
  },
  preserveEntrySignatures: false,
  output: {
    dir: 'dist/cli',
    format: 'cjs',
    entryFileNames: '[name].cjs',
    chunkFileNames: '[name]-[hash].cjs',
    dynamicImportInCjs: false,
    minify: { mangle: false },
  },
};
