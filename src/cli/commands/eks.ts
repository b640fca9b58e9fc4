import type { Command } from 'commander';
import type { Io } from '../io.js';
import { addGetToken } from '../token/program.js';

export function define(command: Command, io: Io): void {
  addGetToken(command, io);
}
