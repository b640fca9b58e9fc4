import type { CodeTable } from './table.js';

export const mappingCodes = {} as const satisfies CodeTable;
