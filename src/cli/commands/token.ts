import type { Command } from 'commander';
import { execCredential, readExecInfo } from '../../token/exec-credential.js';
import { issueToken } from '../../token/issue.js';
import { addFlags } from '../add-flags.js';
import { AWS_FLAGS, type AwsFlags, awsSettingsFrom } from '../aws-flags.js';
import { addGoFlags, clusterIdFrom, type GoFlags } from '../go-flags.js';
import type { Io } from '../io.js';

export function define(command: Command, io: Io): void {
  addFlags(addGoFlags(command), AWS_FLAGS)
    .option('-r, --role <arn>', 'assume this role, and sign with it')
    .option('--token-only', 'print only the token')
    .action(async (flags: GoFlags & AwsFlags & { role?: string; tokenOnly?: boolean }) => {
      const roles = flags.role ? [{ roleArn: flags.role }] : [];
      const settings = { ...awsSettingsFrom(flags, io), roles };
      const issued = await issueToken(clusterIdFrom(flags.clusterId, io.env), settings);
      const credential = execCredential(issued, readExecInfo(io.env).apiVersion);
      io.out(`${flags.tokenOnly ? issued.token : JSON.stringify(credential)}\n`);
    });
}
