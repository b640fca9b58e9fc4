// Terraform starts the provider several times in each run, so the AWS SDK stays in chunks that only
// a role or DescribeCluster loads. Lock files hash these bytes: nothing here may vary between builds.
export const bundle = {
  input: { provider: 'src/cli/provider-main.ts' },
  output: {
    dir: 'dist/terraform',
    format: 'cjs',
    dynamicImportInCjs: false,
    entryFileNames: '[name].cjs',
    chunkFileNames: 'chunk-[hash].cjs',
    minify: { mangle: false },
  },
};
