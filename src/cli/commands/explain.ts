import type { Command } from 'commander';
import type { RequestFlags } from '../../tools/explain/request.js';
import { defineArn } from '../explain/arn.js';
import { addExplainFlags, type MappingFlags, mappingsFrom } from '../explain/flags.js';
import { printSteps } from '../explain/print.js';
import { defineToken } from '../explain/token.js';
import { defineWorkload } from '../explain/workload.js';
import { usageError } from '../failure.js';
import { addExamples, type ContextFlags, outputFlag, repeated } from '../flags.js';
import type { Io } from '../io.js';
import { readOidcArguments } from '../oidc/arguments.js';
import { terminalOf } from '../terminal.js';
import { describeTokenCommand } from '../token/plugin.js';

interface Flags extends MappingFlags, RequestFlags, ContextFlags {
  adminKubeconfig?: string;
  adminContext?: string;
  adminProfile?: string;
  stsEndpoint?: string;
  as?: string;
  asGroup?: string[];
  output: string;
}

export function define(command: Command, io: Io): void {
  defineToken(command.command('token'), io);
  defineArn(command.command('arn'), io);
  defineWorkload(command, io);
  command
    .option('--kubeconfig <file>', "the kubeconfig to follow (default: kubectl's)")
    .option('--context <name>', 'the context to follow (default: the current one)')
    .option(
      '--admin-context <name>',
      'a context of the same cluster that may read aws-auth and review tokens',
    )
    .option('--admin-kubeconfig <file>', 'the kubeconfig of that context')
    .option(
      '--admin-profile <name>',
      "an AWS profile that may read the EKS cluster's access, and that fixes use",
    )
    .option('--sts-endpoint <url>', 'reach STS here, keeping the signed Host')
    .option('--as <user>', 'impersonate this user, as kubectl does')
    .option('--as-group <group>', 'and this group; may be repeated', repeated);
  addExplainFlags(command)
    .addOption(outputFlag('text', 'json'))
    .action((flags: Flags) => explain(flags, io));
  addExamples(
    command,
    'iamkube explain',
    'iamkube explain --context dev --admin-context break-glass',
    'iamkube explain --verb delete --resource deployments.apps -n shop',
  );
}

async function explain(flags: Flags, io: Io): Promise<void> {
  const { explainSignIn } = await import('../../tools/explain/sign-in/explain.js');
  const { eksLookupFor } = await import('../audit/eks.js');
  const { env } = io;
  if (flags.asGroup && !flags.as) throw usageError('--as-group needs --as');
  const { kubeconfig, context, adminKubeconfig, adminContext, adminProfile, stsEndpoint } = flags;
  const admin = { env, kubeconfig: adminKubeconfig ?? kubeconfig, context: adminContext };
  const steps = await explainSignIn({
    ...mappingsFrom(flags),
    env,
    kubeconfig,
    context,
    adminProfile,
    stsEndpoint,
    admin: adminKubeconfig || adminContext ? admin : undefined,
    request: flags,
    as: flags.as,
    asGroups: flags.asGroup,
    eksLookup: (client, aws) => eksLookupFor(client, aws, io),
    readPlugin: describeTokenCommand,
    readOidcPlugin: (args, pluginEnv) => readOidcArguments(args, pluginEnv).settings,
    progress: terminalOf(io).progress,
  });
  printSteps(steps, flags.output, io);
}
