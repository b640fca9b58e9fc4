import type { Command } from 'commander';
import type { AwsIdentity } from '../../aws/identity.js';
import { createTokenVerifier } from '../../aws-token/verify/verify.js';
import { IamKubeError } from '../../core/error.js';
import { readGoConfig } from '../../mapping/formats/settings.js';
import { clusterIdFrom } from '../cluster-id.js';
import { readCredential } from '../credential-input.js';
import { addExamples } from '../flags.js';
import { addGoFlags, type GoFlags } from '../go-flags.js';
import type { Io } from '../io.js';

interface Flags extends GoFlags {
  token?: string;
  output?: string;
  partition?: string;
  stsEndpoint?: string;
}

export function define(command: Command, io: Io): void {
  addGoFlags(command)
    .option('-t, --token <token>', 'the token (default: read from standard input)')
    .option('-o, --output <format>', 'json, or else one line of fields')
    .option('--partition <id>', 'the AWS partition (default: aws)')
    .option('--sts-endpoint <url>', 'reach STS here, keeping the signed Host')
    .action((flags: Flags) => verify(flags, io));
  addExamples(command, 'iamkube token -i prod | iamkube verify -i prod -o json');
}

async function verify(flags: Flags, io: Io): Promise<void> {
  const config = readGoConfig(flags.config);
  const setting = (key: 'token' | 'output' | 'partition'): string | undefined =>
    flags[key] ?? config.get(key).text();
  const verifier = createTokenVerifier({
    clusterId: clusterIdFrom(flags.clusterId, io.env, config),
    partition: setting('partition'),
    stsEndpoint: flags.stsEndpoint,
    env: io.env,
  });
  const result = await verifier.verify(setting('token') ?? (await readCredential('-', io)));
  await verifier.close();
  if (result.kind !== 'verified') throw new IamKubeError(result.reason.code, result.reason.message);
  io.out(`${format(result.identity, setting('output') === 'json')}\n`);
}

/** In the two shapes that aws-iam-authenticator prints. */
function format(identity: AwsIdentity, json: boolean): string {
  const fields = {
    ARN: identity.arn,
    CanonicalARN: identity.canonicalArn,
    AccountID: identity.accountId,
    UserID: identity.userId,
    SessionName: identity.sessionName,
    AccessKeyID: identity.accessKeyId,
    STSEndpoint: identity.stsHost,
  };
  if (json) return JSON.stringify(fields, null, 4);
  return `&{${Object.entries(fields)
    .map((pair) => pair.join(':'))
    .join(' ')}}`;
}
