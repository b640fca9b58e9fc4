// Preloaded into a server, to write what it holds to SOAK_SAMPLES once a second.
const { appendFileSync, readdirSync } = require('node:fs');
const { getHeapSpaceStatistics } = require('node:v8');

const MB = 2 ** 20;
/** About as often as V8 collects by itself under this load, so that the peak stays what it would be. */
const COLLECT_EVERY_SECONDS = 20;

/** Garbage, and the young generation's size, each move by 30 MB with the load. Neither is a leak. */
function memoryWithoutGarbage() {
  globalThis.gc();
  const { rss, heapUsed, external } = process.memoryUsage();
  const young = getHeapSpaceStatistics().find(({ space_name }) => space_name === 'new_space');
  return {
    residentMb: (rss - young.physical_space_size) / MB,
    heapMb: heapUsed / MB,
    // Leaked buffers would fill the space that a flood left free, and not show as resident growth.
    liveMb: (heapUsed + external) / MB,
  };
}

let seconds = 0;
setInterval(() => {
  const sample = {
    atMs: Date.now(),
    peakMb: process.resourceUsage().maxRSS / 1024,
    descriptors: readdirSync('/proc/self/fd').length,
    ...(++seconds % COLLECT_EVERY_SECONDS === 0 && memoryWithoutGarbage()),
  };
  appendFileSync(process.env.SOAK_SAMPLES, `${JSON.stringify(sample)}\n`);
}, 1000).unref();
