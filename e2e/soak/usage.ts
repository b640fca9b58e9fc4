// What a server held early and late in the soak, from the samples of sampler.cjs.
import { readFileSync } from 'node:fs';

export function usageOf(file) {
  const samples = readFileSync(file, 'utf8').trim().split('\n').map(JSON.parse);
  const [fromMs, untilMs] = [samples[0].atMs, samples.at(-1).atMs + 1];

  /** A leak shows in the calm between floods, and in what is left after a full collection. */
  function calmOf(quarter) {
    const part = samples.filter(
      ({ atMs }) => Math.floor((4 * (atMs - fromMs)) / (untilMs - fromMs)) === quarter,
    );
    const sorted = (name) => part.map((sample) => sample[name]).sort((a, b) => a - b);
    return {
      residentMb: Math.round(sorted('residentMb')[part.length >> 2]),
      heapMb: Math.round(10 * sorted('heapMb')[0]) / 10,
      descriptors: sorted('descriptors')[part.length >> 2],
    };
  }
  // The first quarter is left for caches to fill.
  return { peakMb: Math.round(samples.at(-1).peakMb), early: calmOf(1), late: calmOf(3) };
}
