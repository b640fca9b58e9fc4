// A map from text to a time, for millions of entries. A Map of that size stalls the server each
// time it grows or is collected; these arrays never grow and hold nothing for the collector.
//
// Only a randomly seeded 63-bit hash of each key is kept. A listed key is always found. A key that
// is not listed is mistaken for one of a million about once in ten million million.
import { randomInt } from 'node:crypto';

const SEEDS = [randomInt(2 ** 31), randomInt(2 ** 31)] as const;

/** The first word is odd, so that zero can mark an empty slot. */
function hashOf(key: string): [first: number, second: number] {
  let first = SEEDS[0] | 0;
  let second = SEEDS[1] | 0;
  for (let index = 0; index < key.length; index++) {
    const unit = key.charCodeAt(index);
    first = Math.imul(first ^ unit, 0x9e3779b1);
    first ^= first >>> 15;
    second = Math.imul(second ^ unit, 0x85ebca6b);
    second ^= second >>> 13;
  }
  return [first | 1, second];
}

/** Entries that are hashed once, and can then go into table after table. */
export class CutoffBatch {
  size = 0;
  /** Two words for each entry. */
  readonly hashes: Int32Array;
  readonly cutoffs: Float64Array;

  constructor(capacity: number) {
    this.hashes = new Int32Array(capacity * 2);
    this.cutoffs = new Float64Array(capacity);
  }

  add(key: string, cutoffMs: number): void {
    const [first, second] = hashOf(key);
    this.hashes[this.size * 2] = first;
    this.hashes[this.size * 2 + 1] = second;
    this.cutoffs[this.size++] = cutoffMs;
  }
}

export class CutoffTable {
  size = 0;
  /** Two words for each slot. */
  readonly #hashes: Int32Array;
  readonly #cutoffs: Float64Array;

  /** Holds up to `capacity` keys. */
  constructor(capacity: number) {
    const slots = Math.ceil(capacity * 1.5) + 1;
    this.#hashes = new Int32Array(slots * 2);
    this.#cutoffs = new Float64Array(slots);
  }

  add(key: string, cutoffMs: number): void {
    const [first, second] = hashOf(key);
    this.#put(first, second, cutoffMs);
  }

  addAll({ size, hashes, cutoffs }: CutoffBatch): void {
    for (let index = 0; index < size; index++) {
      this.#put(hashes[index * 2] ?? 0, hashes[index * 2 + 1] ?? 0, cutoffs[index] ?? 0);
    }
  }

  get(key: string): number | undefined {
    const [first, second] = hashOf(key);
    const slot = this.#slotOf(first, second);
    return this.#hashes[slot * 2] === 0 ? undefined : this.#cutoffs[slot];
  }

  /** Of two cutoffs for one key, the later one stands. */
  #put(first: number, second: number, cutoffMs: number): void {
    const slot = this.#slotOf(first, second);
    const isNew = this.#hashes[slot * 2] === 0;
    if (isNew) this.size++;
    this.#hashes[slot * 2] = first;
    this.#hashes[slot * 2 + 1] = second;
    this.#cutoffs[slot] = isNew ? cutoffMs : Math.max(this.#cutoffs[slot] ?? 0, cutoffMs);
  }

  /** The slot that holds this hash, or the empty one where it belongs. */
  #slotOf(first: number, second: number): number {
    const hashes = this.#hashes;
    const slots = this.#cutoffs.length;
    let slot = (second >>> 1) % slots;
    for (; hashes[slot * 2] !== 0; slot = (slot + 1) % slots) {
      if (hashes[slot * 2] === first && hashes[slot * 2 + 1] === second) break;
    }
    return slot;
  }
}
