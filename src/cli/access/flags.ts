// The flags that the access commands share.
import { type Command, Option } from 'commander';
import { type ContextFlags, durationFlag, repeated } from '../flags.js';

export interface TargetFlags extends ContextFlags {
  cluster?: string;
  profile?: string;
  region?: string;
}

/** The clusters that a review asks about. */
export interface SourceFlags extends TargetFlags {
  allContexts?: boolean;
  snapshot?: string[];
  mappingFile?: string[];
}

export interface PlanFlags extends TargetFlags {
  approve?: boolean;
  force?: boolean;
  timeout: number;
  output: string;
}

export function addTargetFlags(command: Command): Command {
  return command
    .option('-c, --cluster <name>', "EKS cluster, found by the EKS API (default: the context's)")
    .option('--kubeconfig <file>', 'kubeconfig of the cluster (default: as kubectl)')
    .option('--context <name>', 'context in the kubeconfig (default: the current one)')
    .option(
      '-p, --profile <name>',
      "AWS profile; with --cluster it also signs in to the cluster (default: the kubeconfig's)",
    )
    .option('-r, --region <region>', 'AWS region');
}

/** For `loadPictures`. */
export function addSourceFlags(command: Command): Command {
  return addTargetFlags(command)
    .addOption(
      new Option('--all-contexts', 'every cluster of the kubeconfig').conflicts([
        'context',
        'cluster',
      ]),
    )
    .addOption(
      new Option(
        '--snapshot <file>',
        'read this file of `access snapshot`, or - for stdin, and no cluster; may be repeated',
      )
        .argParser(repeated)
        .conflicts(['kubeconfig', 'profile', 'region']),
    )
    .addOption(
      new Option(
        '--mapping-file <file>',
        "off EKS, a file of mappings that the cluster's authenticator reads; may be repeated",
      )
        .argParser(repeated)
        .conflicts(['allContexts', 'cluster', 'snapshot']),
    );
}

export function addPlanFlags(command: Command): Command {
  return addTargetFlags(command)
    .option('--approve', 'make the changes; without it, only print them')
    .option('--force', 'go on although the plan names a danger')
    .addOption(durationFlag('--timeout', 'how long to wait for the changes to show', '2m'));
}
