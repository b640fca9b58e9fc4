import { IamKubeError } from '../../core/error.js';

/** Runs `work` with a signal that also aborts once the person has taken too long to log in. */
export async function withDeadline<T>(
  timeoutMs: number,
  signal: AbortSignal,
  work: (signal: AbortSignal) => Promise<T>,
  message = `the login was not completed within ${Math.round(timeoutMs / 1000)} s`,
): Promise<T> {
  const late = new AbortController();
  const timer = setTimeout(() => late.abort(new IamKubeError('login-failed', message)), timeoutMs);
  try {
    return await work(AbortSignal.any([signal, late.signal]));
  } catch (error) {
    late.signal.throwIfAborted();
    throw error;
  } finally {
    clearTimeout(timer);
  }
}
