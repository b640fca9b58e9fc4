import type { CodeTable } from './table.js';

export const credentialsCodes = {} as const satisfies CodeTable;
