import type { Command } from 'commander';
import { addExamples, outputFlag } from '../flags.js';
import type { Io } from '../io.js';
import { VERSION } from '../version.js';

export function define(command: Command, io: Io): void {
  addExamples(command, 'iamkube version --short')
    .option('-s, --short', 'print only the version number')
    .addOption(outputFlag('json', 'yaml'))
    .action(({ short, output }: { short?: boolean; output: string }) => {
      if (short) io.out(`${VERSION}\n`);
      else if (output === 'yaml') io.out(`Version: ${VERSION}\n`);
      else io.out(`${JSON.stringify({ Version: VERSION })}\n`);
    });
}
