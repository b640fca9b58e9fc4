// What a server held early and late in the soak, from the samples of sampler.cjs.
import { readFileSync } from 'node:fs';

/** Compares the first and last third of the time since `fromMs`. The peak is that of the whole run. */
export function usageOf(file, fromMs) {
  const samples = readFileSync(file, 'utf8').trim().split('\n').map(JSON.parse);
  const untilMs = samples.at(-1).atMs + 1;

  /** A leak shows in the calm between floods, so this takes the lower quartile. */
  function calmOf(third) {
    const part = samples.filter(
      ({ atMs }) => Math.floor((3 * (atMs - fromMs)) / (untilMs - fromMs)) === third,
    );
    function calm(name) {
      const values = part.flatMap((sample) => sample[name] ?? []).sort((a, b) => a - b);
      return Math.round(10 * values[values.length >> 2]) / 10;
    }
    return {
      residentMb: calm('residentMb'),
      heapMb: calm('heapMb'),
      liveMb: calm('liveMb'),
      descriptors: calm('descriptors'),
    };
  }
  return { peakMb: Math.round(samples.at(-1).peakMb), early: calmOf(0), late: calmOf(2) };
}
