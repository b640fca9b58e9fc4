/** What every bundle is built with. */
export const shared = {
  platform: 'node',
  // The AWS SDK's ES build can be tree-shaken; its CommonJS build cannot.
  resolve: { mainFields: ['module', 'main'], conditionNames: ['module', 'node', 'default'] },
  // On Node 20 the SDK prints a notice, which kubectl would show on every command.
  transform: {
    define: { 'process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED': '"true"' },
  },
};

/** How Bun compiles the standalone. */
export const COMPILE_FLAGS = [
  ...['--compile', '--bytecode', '--format=esm', '--splitting'],
  ...['--minify-syntax', '--minify-whitespace'],
  // A run is over before compiled code would pay for the threads that compile it.
  '--compile-jit-policy=20',
  // kubectl runs in any folder, whose files must not choose credentials or run code.
  ...['--no-compile-autoload-dotenv', '--no-compile-autoload-bunfig'],
];
