// Preloaded into a command, to print its peak memory in KiB. `maxRSS` would not do: Linux starts it
// at the size of the parent, which here is the benchmark.
const { readFileSync } = require('node:fs');

process.on('exit', () => {
  console.error(/VmHWM:\s+(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))[1]);
});
