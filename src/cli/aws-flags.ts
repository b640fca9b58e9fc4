// The AWS CLI's global options. Add them to a command with `addFlags(command, AWS_FLAGS)`.
import type { AwsSettings } from '../aws/credentials/settings.js';
import { mfaPrompt } from './ask.js';
import type { Flag } from './flag-table.js';
import type { Io } from './io.js';

export interface AwsFlags {
  profile?: string;
  region?: string;
  endpointUrl?: string;
  caBundle?: string;
  /** A login that is named by its session needs no profile. */
  ssoSession?: string;
}

/** For any command that needs AWS credentials. */
export const AWS_FLAGS: readonly Flag[] = [
  {
    spec: '--profile <name>',
    description: 'AWS profile; keys in the environment are then ignored',
  },
  { spec: '--region <region>', description: 'AWS region' },
  { spec: '--ca-bundle <file>', description: 'PEM certificates to trust for AWS services' },
];

export const ENDPOINT_FLAG: Flag = {
  spec: '--endpoint-url <url>',
  description: 'call the AWS service at this URL',
};

/** Accepted so that any `aws eks` command line works. Certificates are checked regardless. */
export const INERT_AWS_FLAGS: readonly Flag[] = [
  '--debug',
  '--no-verify-ssl',
  '--no-paginate',
  '--no-cli-pager',
  '--no-cli-auto-prompt',
  '--color <when>',
  '--cli-read-timeout <seconds>',
  '--cli-connect-timeout <seconds>',
  '--cli-binary-format <format>',
  '--cli-error-format <format>',
].map((spec) => ({ spec }));

/** Settings for `resolveAws`. `--endpoint-url` applies to `services` only, as in the AWS CLI. */
export function awsSettingsFrom(flags: AwsFlags, io: Io, ...services: string[]): AwsSettings {
  const { profile, region, caBundle, endpointUrl } = flags;
  const endpoints = Object.fromEntries(services.map((service) => [service, endpointUrl]));
  const isProfileOptional = flags.ssoSession !== undefined;
  return { env: io.env, profile, isProfileOptional, region, caBundle, endpoints, ...mfaPrompt(io) };
}
