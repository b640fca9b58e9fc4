import { randomInt } from 'node:crypto';

/**
 * A map from text to a time, for millions of entries. A Map of that size stalls the server each
 * time it grows or is collected; these arrays never grow and hold nothing for the collector.
 *
 * Only a randomly seeded 63-bit hash of each key is kept. A listed key is always found. A key that
 * is not listed is mistaken for one of a million about once in ten million million.
 */
export class CutoffTable {
  size = 0;
  readonly #seeds = [randomInt(2 ** 31), randomInt(2 ** 31)] as const;
  /** Two words for each slot. The first is zero in an empty slot, and odd in a full one. */
  readonly #hashes: Int32Array;
  readonly #cutoffs: Float64Array;

  /** Holds up to `capacity` keys. */
  constructor(capacity: number) {
    const slots = Math.ceil(capacity * 1.5) + 1;
    this.#hashes = new Int32Array(slots * 2);
    this.#cutoffs = new Float64Array(slots);
  }

  /** Of two cutoffs for one key, the later one stands. */
  add(key: string, cutoffMs: number): void {
    const slot = this.#slotOf(key, true);
    this.#cutoffs[slot] = Math.max(this.#cutoffs[slot] ?? 0, cutoffMs);
  }

  get(key: string): number | undefined {
    const slot = this.#slotOf(key, false);
    return slot < 0 ? undefined : this.#cutoffs[slot];
  }

  #slotOf(key: string, claim: boolean): number {
    let [first, second] = this.#seeds;
    for (let index = 0; index < key.length; index++) {
      const unit = key.charCodeAt(index);
      first = Math.imul(first ^ unit, 0x9e3779b1);
      first ^= first >>> 15;
      second = Math.imul(second ^ unit, 0x85ebca6b);
      second ^= second >>> 13;
    }
    first |= 1;

    const hashes = this.#hashes;
    const slots = this.#cutoffs.length;
    let slot = (second >>> 0) % slots;
    for (; hashes[slot * 2] !== 0; slot = (slot + 1) % slots) {
      if (hashes[slot * 2] === first && hashes[slot * 2 + 1] === second) return slot;
    }
    if (!claim) return -1;
    hashes[slot * 2] = first;
    hashes[slot * 2 + 1] = second;
    this.size++;
    return slot;
  }
}
