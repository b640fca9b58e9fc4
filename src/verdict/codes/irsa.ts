import type { CodeTable } from './table.js';

export const irsaCodes = {} as const satisfies CodeTable;
