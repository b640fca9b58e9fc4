// What a server held early and late in the soak, from the samples of sampler.cjs.
import { readFileSync } from 'node:fs';

export function usageOf(file) {
  const samples = readFileSync(file, 'utf8').trim().split('\n').map(JSON.parse);
  const [fromMs, untilMs] = [samples[0].atMs, samples.at(-1).atMs + 1];

  /** A leak shows in the calm between floods, so this takes the lower quartile. */
  function calmOf(quarter) {
    const part = samples.filter(
      ({ atMs }) => Math.floor((4 * (atMs - fromMs)) / (untilMs - fromMs)) === quarter,
    );
    function calm(name) {
      const values = part.flatMap((sample) => sample[name] ?? []).sort((a, b) => a - b);
      return Math.round(10 * values[values.length >> 2]) / 10;
    }
    return {
      residentMb: calm('residentMb'),
      liveMb: calm('liveMb'),
      descriptors: calm('descriptors'),
    };
  }
  // The first quarter is left for caches to fill.
  return { peakMb: Math.round(samples.at(-1).peakMb), early: calmOf(1), late: calmOf(3) };
}
