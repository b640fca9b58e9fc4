import { IamKubeError } from '../verdict/error.js';

export const MAX_CALLS = 512;

/** Anyone can cause a call by making a token up, so each method bounds how many it has open. */
export class CallLimit {
  #open = 0;

  async run<T>(call: () => Promise<T>): Promise<T> {
    if (this.#open >= MAX_CALLS) {
      throw new IamKubeError('checks-overloaded', `${MAX_CALLS} calls are already waiting`);
    }
    this.#open++;
    try {
      return await call();
    } finally {
      this.#open--;
    }
  }
}
