// Each action is loaded when it runs, so that help does not wait for the AWS SDK.
import { type Command, InvalidArgumentError } from 'commander';
import { DEFAULT_SETTINGS } from '../../workload/irsa/settings.js';
import { addExamples, list } from '../flags.js';
import type { Io } from '../io.js';
import { defineDiscovery } from '../irsa/discovery.js';
import { defineWebhook } from '../irsa/webhook.js';
import {
  addAccountFlags,
  addDeleteFlags,
  addRoleFlags,
  addSetupFlags,
  annotationPrefixFlag,
  entryFlag,
  issuerFlag,
} from '../workload-roles/flags.js';

export function define(irsa: Command, io: Io): void {
  defineWebhook(irsa.command('webhook'), io);
  defineDiscovery(irsa.command('discovery'), io);

  const associate = addExamples(
    irsa.command('associate').description("Make IAM trust a cluster's issuer, by an OIDC provider"),
    'iamkube irsa associate --cluster prod --approve',
    'iamkube irsa associate --issuer https://oidc.example.com/prod',
  );
  const { audience } = DEFAULT_SETTINGS;
  addSetupFlags(associate)
    .addOption(issuerFlag())
    .option('--audience <names>', `audiences to accept (default: ${audience})`, list)
    .option('--thumbprint <sha1>', "of the issuer's CA (default: IAM fetches it)", thumbprints)
    .action(async (flags) => (await import('../irsa/setup.js')).runAssociate(flags, io));

  const create = addExamples(
    irsa.command('create').description('Give a ServiceAccount an IAM role, or repair one'),
    'iamkube irsa create apps/reader --cluster prod --attach-policy-arn arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess',
    'iamkube irsa create --config-file cluster.yaml --approve',
    'iamkube irsa create --config-file cluster.yaml -o terraform',
  );
  addRoleFlags(addAccountFlags(addSetupFlags(create).addOption(issuerFlag()), 'irsa'))
    .addOption(entryFlag('--subject-pattern <glob>', 'trust every such name in the namespace'))
    .option('--audience <name>', `audience of the tokens (default: ${audience})`)
    .addOption(annotationPrefixFlag())
    .option('--override-existing-serviceaccounts', 'annotate accounts that iamkube did not make')
    .action(async (name, flags) => (await import('../irsa/setup.js')).runCreate(name, flags, io));

  const remove = addExamples(
    irsa.command('delete').description('Undo `irsa create`, and leave what others made'),
    'iamkube irsa delete apps/reader --cluster prod --approve',
    'iamkube irsa delete --config-file cluster.yaml --only-missing',
  );
  addDeleteFlags(remove, 'irsa')
    .addOption(issuerFlag())
    .addOption(annotationPrefixFlag())
    .action(async (name, flags) => (await import('../irsa/setup.js')).runDelete(name, flags, io));
}

/** Also as `openssl x509 -fingerprint` prints them, in capitals and with colons. */
function thumbprints(text: string, earlier?: string[]): string[] {
  const all = list(text.replaceAll(':', '').toLowerCase(), earlier);
  if (all.every((thumbprint) => /^[\da-f]{40}$/.test(thumbprint))) return all;
  throw new InvalidArgumentError('Expected 40 hexadecimal digits.');
}
