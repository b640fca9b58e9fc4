#!/usr/bin/env node
import { processIo } from './process-io.js';
import { runCommandLine } from './token/plugin.js';

void runCommandLine(process.argv.slice(2), processIo, () => import('./program.js'));
