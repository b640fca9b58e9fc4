import type { CodeTable } from './table.js';

export const terraformCodes = {} as const satisfies CodeTable;
