import { type Command, InvalidArgumentError } from 'commander';
import { printable } from '../../core/quote.js';
import { readMappingFile } from '../../mapping/formats/read-file.js';
import { describePlace } from '../../mapping/model.js';
import {
  type AccessEntrySpec,
  type ExportResult,
  toAccessEntries,
} from '../../tools/export/access-entries.js';
import { toAwsScript } from '../../tools/export/aws-cli.js';
import { type TerraformEntry, toTerraform } from '../../tools/export/terraform.js';
import { addClusterFlags, type ClusterFlags, readCluster } from '../audit/cluster.js';
import { usageError } from '../failure.js';
import { addExamples, outputFlag } from '../flags.js';
import type { Io } from '../io.js';
import { asJson } from '../terminal.js';

interface Flags extends ClusterFlags {
  clusterName: string;
  output: string;
}

export function define(command: Command, io: Io): void {
  const accessEntries = command
    .command('access-entries')
    .description('Print the AWS CLI commands or Terraform that replace aws-auth')
    .argument('[file]', 'aws-auth manifest, or - for stdin (default: the live cluster)')
    .requiredOption('--cluster-name <name>', 'name of the EKS cluster', clusterName)
    .addOption(outputFlag('aws-cli', 'terraform', 'json'));
  addExamples(
    addClusterFlags(accessEntries),
    'iamkube export access-entries --cluster-name prod > migrate.sh',
    'iamkube export access-entries aws-auth.yaml --cluster-name prod -o terraform > access.tf',
  ).action(async (file: string | undefined, flags: Flags) => {
    const { sources, eks } = file
      ? { sources: readMappingFile(file), eks: undefined }
      : await readCluster(flags, io);
    if (eks && eks.cluster.name !== flags.clusterName) {
      throw usageError(`the kubeconfig's cluster is ${eks.cluster.name}, not ${flags.clusterName}`);
    }
    const awsAuths = sources.filter(({ mode }) => mode === 'EKSConfigMap');
    const [source, another] = awsAuths.length > 0 ? awsAuths : sources;
    if (!source || another) {
      throw usageError(`${file} holds several sources; export one at a time`);
    }
    // Terraform would destroy an entry of its own that the next export left out.
    const result = toAccessEntries(source, flags.output === 'terraform' ? undefined : eks);
    if (flags.output === 'json') io.out(asJson(result));
    else printCode(result, flags, io);
  });
}

function clusterName(text: string): string {
  if (/^[0-9A-Za-z][\w-]{0,99}$/.test(text)) return text;
  throw new InvalidArgumentError('Expected the name of an EKS cluster, not its ARN.');
}

function printCode({ accessEntries, notCarriedOver }: ExportResult, flags: Flags, io: Io): void {
  const blocks =
    flags.output === 'terraform'
      ? toTerraform(accessEntries.map(forTerraform), flags.clusterName)
      : toAwsScript(accessEntries, flags.clusterName);
  const left = notCarriedOver.map((it) => printable(`${describePlace(it)}: ${it.message}`));
  if (left.length > 0) {
    // Both languages take `#` comments, and `printable` keeps each on its one line.
    const report = ['Not carried over:', ...left.map((line) => `  ${line}`)];
    blocks.push(report.map((line) => `# ${line}\n`).join(''));
    if (!io.stream('stdout').isTTY) io.err(`${report.join('\n')}\n`);
  }
  io.out(blocks.join('\n'));
}

function forTerraform({ kubernetesGroups, policyArn, ...entry }: AccessEntrySpec): TerraformEntry {
  return { ...entry, groups: kubernetesGroups, policies: policyArn ? [{ policyArn }] : [] };
}
