// Expressions come from the operator, but the claims that they loop over come from token holders.
// The CEL library counts nothing, so every operand is passed through `charge` (see rewrite.ts).

/** kube-apiserver's limit for one expression. A unit is an element, or ten characters. */
const COST_LIMIT = 1_000_000;
/** Making an error takes about as long as this many units of other work. */
const ERROR_COST = 100;

export class Meter {
  #spent = 0;

  get exhausted(): boolean {
    return this.#spent > COST_LIMIT;
  }

  reset(): void {
    this.#spent = 0;
  }

  spend(units: number): void {
    this.#spent += units;
    if (this.exhausted) throw EXHAUSTED;
  }

  /** Pays in advance for an error that an operator such as `||` may swallow. */
  deposit(): void {
    this.spend(ERROR_COST);
  }

  /** There was no error. */
  refund(): void {
    if (!this.exhausted) this.#spent -= ERROR_COST;
  }

  /** Pays for reading the whole of a value. */
  charge(value: unknown): void {
    const isText = typeof value === 'string' || value instanceof Uint8Array;
    this.spend(isText ? 1 + value.length / 10 : 1);
    if (isText || typeof value !== 'object' || value === null) return;
    const parts = value instanceof Map || Array.isArray(value) ? value : Object.entries(value);
    for (const part of parts) this.charge(part);
  }
}

/** One object, since `exists` and `all` catch an error for each element and go on. */
export const EXHAUSTED = new Error(`the expression costs more than ${COST_LIMIT} units`);
