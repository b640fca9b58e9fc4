import type { CodeTable } from './table.js';

export const tokenCodes = {} as const satisfies CodeTable;
