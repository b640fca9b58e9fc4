import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { createLogger } from './log.js';

async function linesOf(options, use) {
  const writes = [];
  use(createLogger({ write: (lines) => writes.push(lines), ...options }));
  await setImmediate();
  expect(writes).toHaveLength(1);
  return writes[0].split('\n').slice(0, -1);
}

const HOSTILE = 'a" level=error\nmsg=forged\r\x1b[2J\u202e\u2028\x85';

test('writes text as logrus does, from its level up, in one write', async () => {
  const lines = await linesOf({ level: 'warning' }, (logger) => {
    logger.info('hidden');
    logger.warn('two words', { a: 'x/y', b: 1, c: ['p', 'q'], d: undefined, e: '' });
    logger.error('one');
  });
  expect(lines.map((line) => line.replace(/^time="[\d:.TZ-]+" /, ''))).toEqual([
    'level=warning msg="two words" a=x/y b=1 c="[p q]" e=""',
    'level=error msg=one',
  ]);
});

test.each(['text', 'json'])(
  'in %s, a value cannot forge a field, a line or a colour',
  async (format) => {
    const [line, other] = await linesOf({ format }, (logger) =>
      logger.info('m', { user: HOSTILE }),
    );
    expect(other).toBeUndefined();
    expect(line).toMatch(/^[ -~]+$/);
    const value = format === 'json' ? JSON.parse(line).user : JSON.parse(line.split(' user=')[1]);
    expect(value).toBe(HOSTILE);
  },
);
