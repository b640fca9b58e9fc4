// Trust: whoever can write the file can be anyone. Tokens are looked up by hash, so the time that a
// lookup takes says nothing about them. A broken file keeps only the rows that it still holds.
import { logChanges } from '../../../config/log-changes.js';
import { abstained } from '../../../core/verdict.js';
import type { TokenAuthenticator } from '../../authenticator.js';
import { followGrants, type Runtime } from '../../runtime.js';
import { describeRow, parseTokenFile, type Rows, retainRows, userWith } from './rows.js';

const name = 'token-file';

export function tokenFileAuthenticator(path: string, runtime: Runtime): TokenAuthenticator {
  let logged: Rows | undefined;
  const rows = followGrants(name, path, runtime, {
    parse: (text) => parseTokenFile(text, path, runtime.logger),
    whileBroken: retainRows,
    onChange(next) {
      if (logged) logChanges(runtime.logger, path, [logged, next], { describe: describeRow });
      logged = next;
    },
  });
  return {
    name,
    async authenticateToken(token) {
      const user = userWith(token, rows.current);
      return user ? { kind: 'authenticated', method: name, user } : abstained;
    },
  };
}
