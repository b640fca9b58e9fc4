import type { Command } from 'commander';
import type { Io } from '../io.js';
import * as associate from '../irsa/associate.js';
import * as create from '../irsa/create.js';
import * as remove from '../irsa/delete.js';
import * as discovery from '../irsa/discovery.js';
import * as webhook from '../irsa/webhook.js';

const SUBCOMMANDS = [
  ['webhook', "Run the admission webhook that gives pods their account's role", webhook],
  ['discovery', "Write or serve a cluster's OIDC discovery document and keys", discovery],
  ['associate', "Make IAM trust a cluster's issuer, by an OIDC provider", associate],
  ['create', 'Give a ServiceAccount an IAM role, or repair one', create],
  ['delete', 'Undo `irsa create`, and leave what others made', remove],
] as const;

export function define(command: Command, io: Io): void {
  for (const [name, summary, subcommand] of SUBCOMMANDS) {
    subcommand.define(command.command(name).description(summary), io);
  }
}
