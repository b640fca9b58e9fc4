import type { CodeTable } from './table.js';

export const webhookCodes = {} as const satisfies CodeTable;
