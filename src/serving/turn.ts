let pending: Promise<void> | undefined;

/**
 * Resolves at the end of this turn of the event loop. Writes that leave together then wake their
 * reader once, which under load costs far less than writing each as soon as it is ready.
 */
export function endOfTurn(): Promise<void> {
  pending ??= new Promise((resolve) => {
    setImmediate(() => {
      pending = undefined;
      resolve();
    });
  });
  return pending;
}
