import { describe } from 'vitest';
import { locate } from '../../scripts/programs.js';

/**
 * A suite that needs real programs, named by toolset as in scripts/programs.js. `body` gets the
 * path of each program. Without them the suite is left out, which `npm test` reports and CI refuses.
 */
export function describeWith(toolsets, title, body) {
  const found = toolsets.map(locate);
  const missing = toolsets.filter((_, index) => !found[index]);
  if (missing.length > 0 && process.env.CI === 'true') {
    throw new Error(`"${title}" needs ${missing.join(', ')}`);
  }
  describe.runIf(missing.length === 0)(title, () => body(Object.assign({}, ...found)));
}
