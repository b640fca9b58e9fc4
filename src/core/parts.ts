interface Closable {
  close(): unknown;
}

/** What a server or a command has started, to be closed when it stops or fails to start. */
export class Parts {
  /** False from the moment that closing starts. */
  isOpen = true;
  readonly #parts: Closable[] = [];

  /** Closes whatever `work` has started, once it has ended. */
  static during<T>(work: (parts: Parts) => Promise<T>): Promise<T> {
    const parts = new Parts();
    return work(parts).finally(() => parts.close());
  }

  /** Leaves it all open for the result's `close`, unless `start` fails. */
  static async start<T>(
    start: (parts: Parts) => Promise<T>,
  ): Promise<T & { close(): Promise<void> }> {
    const parts = new Parts();
    try {
      return { ...(await start(parts)), close: () => parts.close() };
    } catch (error) {
      await parts.close();
      throw error;
    }
  }

  own<T extends Closable>(part: T): T {
    this.#parts.push(part);
    return part;
  }

  /** Last first, so that a listener drains while what it needs is still open. */
  async close(): Promise<void> {
    this.isOpen = false;
    for (const part of this.#parts.splice(0).reverse()) await part.close();
  }
}
