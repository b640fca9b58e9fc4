#!/usr/bin/env node
import { reportFailure } from './failure.js';
import { processIo } from './process-io.js';

// On Node 20 the SDK prints a notice, which kubectl would show on every command.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';

import('./program.js')
  .then(({ run }) => run(process.argv.slice(2), processIo))
  .catch((error: unknown) => reportFailure(error, processIo));
