import type { Command } from 'commander';
import { define as defineUpdateKubeconfig } from '../eks/update-kubeconfig.js';
import type { Io } from '../io.js';
import { addGetToken } from '../token/program.js';

export function define(command: Command, io: Io): void {
  addGetToken(command, io);
  defineUpdateKubeconfig(command.command('update-kubeconfig'), io);
}
