import { InvalidArgumentError } from 'commander';
import { quote } from '../core/quote.js';
import { opensslSuite } from '../http/server/cipher-suites.js';
import { list } from './flags.js';

/** From their IANA names to OpenSSL's. */
export function cipherSuites(text: string, earlier: string[] = []): string[] {
  const names = list(text).map((name) => {
    const suite = opensslSuite(name);
    if (!suite) throw new InvalidArgumentError(`${quote(name)} is not a supported cipher suite.`);
    return suite;
  });
  return [...earlier, ...names];
}
