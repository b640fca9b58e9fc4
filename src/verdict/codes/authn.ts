import type { CodeTable } from './table.js';

export const authnCodes = {} as const satisfies CodeTable;
