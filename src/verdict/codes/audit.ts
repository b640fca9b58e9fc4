import type { CodeTable } from './table.js';

export const auditCodes = {} as const satisfies CodeTable;
