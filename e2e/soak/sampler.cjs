// Preloaded into a server, to write what it holds to SOAK_SAMPLES once a second.
const { appendFileSync, readdirSync } = require('node:fs');
const { getHeapSpaceStatistics, getHeapStatistics } = require('node:v8');

const MB = 2 ** 20;

setInterval(() => {
  const young = getHeapSpaceStatistics().find(({ space_name }) => space_name === 'new_space');
  const sample = {
    atMs: Date.now(),
    peakMb: process.resourceUsage().maxRSS / 1024,
    // V8 grows and shrinks the young generation by 30 MB or more with the load, and no leak stays in it.
    residentMb: (process.memoryUsage.rss() - young.physical_space_size) / MB,
    heapMb: (getHeapStatistics().used_heap_size - young.space_used_size) / MB,
    descriptors: readdirSync('/proc/self/fd').length,
  };
  appendFileSync(process.env.SOAK_SAMPLES, `${JSON.stringify(sample)}\n`);
}, 1000).unref();
