import type { CodeTable } from './table.js';

export const proxyCodes = {} as const satisfies CodeTable;
