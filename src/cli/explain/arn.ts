import { type Command, Option } from 'commander';
import type { AwsIdentity } from '../../aws/identity.js';
import { explainMapping, identityOfArn } from '../../tools/explain/mapping.js';
import type { RequestFlags } from '../../tools/explain/request.js';
import { ok, optional, type Step, unchecked } from '../../tools/explain/step.js';
import { type ClusterFlags, withCluster } from '../audit/cluster.js';
import { addExamples, outputFlag } from '../flags.js';
import type { Io } from '../io.js';
import { terminalOf } from '../terminal.js';
import { addExplainFlags, type MappingFlags, mappingsFrom } from './flags.js';
import { printSteps } from './print.js';

interface Flags extends MappingFlags, ClusterFlags, RequestFlags {
  adminProfile?: string;
  userId?: string;
  eks?: boolean;
  output: string;
}

export function defineArn(command: Command, io: Io): void {
  addExplainFlags(command)
    .description('Show what the mappings make of a caller')
    .argument('<arn>', 'of a user, a role, a session or root')
    .option('--kubeconfig <file>', 'the cluster whose mappings to read, if no file is given')
    .option('--context <name>', 'context of that kubeconfig')
    .option('--user-id <id>', "the caller's unique ID, for a dynamic file with strict user IDs")
    .option('--eks', 'fail if EKS or aws-iam-authenticator would refuse the caller')
    .option('--cluster-name <name>', "EKS's name for the cluster (default: from the kubeconfig)")
    .option('--profile <name>', "AWS profile to ask EKS with (default: the kubeconfig's)")
    .addOption(
      new Option(
        '--admin-profile <name>',
        'the same, and read the EKS cluster as it too',
      ).conflicts('profile'),
    )
    .addOption(outputFlag('text', 'json'))
    .action(async (arn: string, flags: Flags) => {
      const identity = identityOfArn(arn, flags.userId);
      const caller = ok('caller', `looked up as ${identity.canonicalArn}`);
      printSteps([caller, ...(await explainArn(identity, flags, io))], flags.output, io);
    });
  addExamples(
    command,
    'iamkube explain arn arn:aws:iam::111122223333:role/team/ops -f aws-auth.yaml',
    'iamkube explain arn arn:aws:iam::111122223333:role/dev --admin-profile ops --verb get --resource secrets -n shop',
  );
}

async function explainArn(identity: AwsIdentity, flags: Flags, io: Io): Promise<Step[]> {
  const { eks, kubeconfig, context, adminProfile, profile = adminProfile, clusterName } = flags;
  const given = mappingsFrom(eks ? { ...flags, lenientMappings: false } : flags);
  const mappingOptions = { ...given.mappingOptions, upstream: eks };
  const asksAboutRequest = !!(flags.verb || flags.resource || flags.namespace);
  const needsCluster = asksAboutRequest || adminProfile || (eks && (kubeconfig || context));
  if (given.mappings && !needsCluster) {
    const gap = unchecked(
      'access entry',
      'on EKS one would outrank these mappings; pass --context',
    );
    const steps = await explainMapping(identity, given.mappings, mappingOptions);
    return eks ? [optional(gap), ...steps] : steps;
  }

  // Reading a file must not wait for the EKS client to load.
  const { eksLookupFor } = await import('../audit/eks.js');
  const { explainArnInCluster } = await import('../../tools/explain/arn.js');
  return withCluster(flags, io, async (kube) => {
    const { context: current } = kube.connection;
    const explaining = explainArnInCluster(identity, kube, {
      ...given,
      mappingOptions,
      asksAboutRequest,
      request: { ...flags, namespace: flags.namespace ?? current.namespace },
      context: current,
      isAdminContext: true,
      kubeconfig,
      env: io.env,
      lookup: eksLookupFor(kube, { profile, clusterName }, io),
      profile,
      signsInByProfile: !!adminProfile,
    });
    return terminalOf(io).progress('Reading the cluster', explaining);
  });
}
