import type { Command } from 'commander';
import { addFlags } from '../add-flags.js';
import { AWS_FLAGS } from '../aws-flags.js';
import { addExamples, outputFlag, repeated } from '../flags.js';
import type { Io } from '../io.js';
import { annotationPrefixFlag } from '../workload-roles/flags.js';
import type { ExplainWorkloadFlags } from './workload-run.js';

/** `explain workload` and `explain irsa`. They differ only for an account with no role at all. */
export function defineWorkload(explain: Command, io: Io): void {
  addExamples(
    defineCheck(explain.command('workload'), io).description(
      'Say why pods do not get their AWS role, by Pod Identity or IRSA',
    ),
    'iamkube explain workload apps/reader',
    'iamkube explain workload apps/pod/reader-5d4f9-x2k8q',
    'iamkube explain workload apps/reader --action s3:GetObject --resource arn:aws:s3:::reports/today.csv',
  );
  addExamples(
    defineCheck(explain.command('irsa'), io).description(
      "Say why a ServiceAccount's pods do not get their role",
    ),
    'iamkube explain irsa apps/reader',
    'iamkube explain irsa apps/reader -f account.yaml --trust-policy role.json --issuer https://oidc.example.com',
  );
}

function defineCheck(command: Command, io: Io): Command {
  const expectsIrsa = command.name() === 'irsa';
  return addFlags(command, AWS_FLAGS)
    .argument('<namespace/name>', 'the ServiceAccount, or a pod as NAMESPACE/pod/NAME')
    .option('--cluster <name>', "EKS cluster, found by the EKS API (default: the context's)")
    .option('--kubeconfig <file>', 'kubeconfig (default: as kubectl)')
    .option('--context <name>', 'context of the kubeconfig')
    .option('--action <action>', 'also ask IAM whether the role may do this, such as s3:GetObject')
    .option('--resource <arn>', 'the resource of that action, or *')
    .option('--target-profile <name>', 'AWS profile for a target role in another account')
    .option('-f, --file <file>', 'ServiceAccounts and pods; nothing is then contacted', repeated)
    .option('--trust-policy <file>', 'the policy, or what `aws iam get-role` prints')
    .option('--provider <file>', 'what `aws iam get-open-id-connect-provider` prints')
    .option('--issuer <url>', "the issuer (default: the cluster's)")
    .option('--issuer-ca <file>', "the private CA of the issuer's certificate")
    .addOption(annotationPrefixFlag())
    .addOption(outputFlag('text', 'json'))
    .action(async (target: string, flags: ExplainWorkloadFlags) => {
      const { runExplainWorkload } = await import('./workload-run.js');
      await runExplainWorkload(target, { ...flags, expectsIrsa }, io);
    });
}
