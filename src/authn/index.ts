export type { Verdict } from '../verdict/verdict.js';
