import { messageOf } from '../core/error.js';
import type { Logger } from '../core/log.js';

/** Those who are told of a change. One that throws must not keep the others from ending sessions. */
export class Listeners {
  readonly #listeners = new Set<() => void>();

  /** Returns what removes it again. */
  add(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  notify(logger: Logger, failureMessage: string): void {
    for (const listener of this.#listeners) {
      try {
        listener();
      } catch (error) {
        logger.error(failureMessage, { error: messageOf(error) });
      }
    }
  }
}
