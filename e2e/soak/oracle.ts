// Judges answers by the soak's own records. It shares no logic with the servers.
import { isDeepStrictEqual } from 'node:util';

export const REFUSED = 'refused';
export const UNAVAILABLE = 'unavailable';

export class Oracle {
  counts = { granted: 0, refused: 0, unavailable: 0 };
  wrong = [];
  /** For each kind of outage, the longest that requests went on failing after it ended. */
  recoveryMs = {};
  #outages = [];

  /** `restore` resolves once the thing is ready again. */
  async outage(name, breakIt, restore) {
    const outage = { name, from: Date.now(), until: Number.POSITIVE_INFINITY };
    this.#outages.push(outage);
    this.recoveryMs[name] ??= 0;
    await breakIt();
    await restore();
    outage.until = Date.now();
  }

  /** `answer` is an identity, REFUSED or UNAVAILABLE; `allowed` lists the right ones. */
  judge({ probe, startedAt, answer, allowed, detail }) {
    this.counts[typeof answer === 'string' ? answer : 'granted']++;
    if (answer !== UNAVAILABLE) {
      if (allowed.some((it) => isDeepStrictEqual(it, answer))) return;
      return this.#fault({ probe, startedAt, answer, allowed, detail });
    }
    const outage = this.#outages.at(-1);
    if (!outage) return this.#fault({ probe, startedAt, answer, detail });
    // Blamed on the latest outage however long ago it was, so that it shows as a slow recovery.
    const lateMs = startedAt - outage.until;
    if (lateMs <= this.recoveryMs[outage.name]) return;
    this.recoveryMs[outage.name] = lateMs;
    if (lateMs > 5000) console.log(`${lateMs} ms after ${outage.name}: ${probe}: ${detail}`);
  }

  #fault(fault) {
    if (this.wrong.length < 20) this.wrong.push({ ...fault, lastOutage: this.#outages.at(-1) });
  }
}
