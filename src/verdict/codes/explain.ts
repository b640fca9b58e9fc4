import type { CodeTable } from './table.js';

export const explainCodes = {} as const satisfies CodeTable;
