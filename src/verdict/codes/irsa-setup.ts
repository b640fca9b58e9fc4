import type { CodeTable } from './table.js';

export const irsaSetupCodes = {} as const satisfies CodeTable;
