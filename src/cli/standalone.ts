import { processIo } from './process-io.js';
import { runTokenPlugin } from './token/plugin.js';

void runTokenPlugin(process.argv.slice(2), { ...processIo, name: 'iamkube-token' });
