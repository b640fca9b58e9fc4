const MAX_CALLS = 10_000;
const MAX_BYTES = 64 * 1024 * 1024;

/** The latest calls, up to a count and a total size. */
export class CallLog<Call> {
  /** Oldest first. Tests may empty it. */
  readonly calls: Call[] = [];
  readonly #sizes: number[] = [];
  #bytes = 0;

  add(call: Call, bytes: number): void {
    const room = Math.min(this.calls.push(call), MAX_CALLS);
    this.#sizes.push(bytes);
    this.#bytes += bytes;
    while (this.#sizes.length > room || this.#bytes > MAX_BYTES) {
      this.#bytes -= this.#sizes.shift() ?? 0;
    }
    while (this.calls.length > this.#sizes.length) this.calls.shift();
  }
}
