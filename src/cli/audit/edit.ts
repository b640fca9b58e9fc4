// What `add` and `remove` share: their flags, and showing an edit before it is made.
import { type Command, InvalidArgumentError, Option } from 'commander';
import type { Planner } from '../../access/aws-auth/edit.js';
import { principalKey } from '../../access/model/identities.js';
import { overrideOf } from '../../access/read/overrides.js';
import { IamKubeError } from '../../core/error.js';
import { printable } from '../../core/quote.js';
import type { KubeClient } from '../../kube/client.js';
import { readClusterMappings } from '../../mapping/formats/read-cluster.js';
import type { RoleMapping } from '../../mapping/identity-mapper.js';
import { applyEdit, type Proposal } from '../../tools/edit/apply.js';
import { askLine } from '../ask.js';
import { usageError } from '../failure.js';
import { booleanFlag, list } from '../flags.js';
import type { Io } from '../io.js';
import { terminalOf } from '../terminal.js';
import { addClusterFlags, type ClusterFlags, requireAwsAuth, withCluster } from './cluster.js';
import { lenientFlag } from './lenient-flag.js';
import { formatDiff } from './print-diff.js';

type Sso = Extract<RoleMapping, { sso: unknown }>['sso'];

export interface RoleChoice {
  rolearn?: string;
  sso?: Partial<Sso>;
}

interface EditFlags extends ClusterFlags {
  kubeconfigContext?: string;
  masterUrl?: string;
  prompt?: boolean;
  dryRun?: boolean;
  lenientMappings?: boolean;
  force?: boolean;
  adminGroup?: string[];
}

/** As in the Go tool, these go before or after the subcommand. */
export function addEditFlags(command: Command): Command {
  return addClusterFlags(command)
    .option('--kubeconfig-context <name>', 'the same as --context')
    .option('--master-url <url>', "address of the API server, in place of the kubeconfig's")
    .addOption(booleanFlag('--prompt', 'ask before writing (default: true)'))
    .option('--dry-run', 'show the change, and write nothing')
    .option(
      '--force',
      'write even if the last admin or a node role would go, or an access entry overrides it',
    )
    .option('--admin-group <names>', 'groups that make an admin, beside system:masters', list)
    .addOption(lenientFlag())
    .enablePositionalOptions(false)
    .configureHelp({ showGlobalOptions: true });
}

export function addRoleChoice(command: Command): Command {
  const sso = 'permission set, as permissionSetName=NAME,accountID=ID[,partition=NAME]';
  return command
    .option('--rolearn <arn>', 'ARN of the role')
    .addOption(new Option('--sso <key=value,...>', sso).argParser(parseSso).conflicts('rolearn'));
}

function parseSso(text: string, earlier: Partial<Sso> = {}): Partial<Sso> {
  const sso = { ...earlier };
  for (const pair of text.split(',')) {
    const [, key, value] = /^(permissionSetName|accountID|partition)=(.+)$/.exec(pair) ?? [];
    if (!key) throw new InvalidArgumentError('Expected permissionSetName, accountID or partition.');
    sso[key as keyof Sso] = value;
  }
  return sso;
}

export function roleOf({ rolearn, sso }: RoleChoice): RoleMapping {
  if (rolearn) return { rolearn };
  const { permissionSetName, accountID, partition } = sso ?? {};
  if (!permissionSetName || !accountID) {
    throw usageError('pass --rolearn, or --sso with permissionSetName and accountID');
  }
  // The Go server never matches an entry that spells out its partition, even the default one.
  const isDefault = !partition || partition === 'aws';
  return { sso: { permissionSetName, accountID, ...(!isDefault && { partition }) } };
}

export async function runEdit(
  command: Command,
  io: Io,
  plan: Planner,
  mark: '+' | '-',
): Promise<void> {
  const flags = command.optsWithGlobals<EditFlags>();
  const terminal = terminalOf(io);
  const { kubeconfig, context = flags.kubeconfigContext, masterUrl: server } = flags;

  const written = await withCluster({ kubeconfig, context, server }, io, async (client) => {
    const eks = await requireAwsAuth(client, flags, io);
    // A caller with no row in aws-auth may have an access entry, so this comes before the plan.
    const override = eks && overrideOf(eks, plan.subject);
    if (override && !flags.force) {
      const message = `${override.message}; nothing was written. --force edits aws-auth all the same`;
      throw new IamKubeError(override.code, message);
    }

    if (!eks) await noteIdentityMappings(client, plan.subject, io);

    const approve = async (proposal: Proposal): Promise<boolean> => {
      const lines = proposal.pieces.flatMap((piece) => piece.trimEnd().split(/\r?\n/));
      const text = lines.map((line) => `${terminal.paint('dim', `${mark} ${printable(line)}`)}\n`);
      io.out(`${text.join('')}\n${formatDiff(proposal, terminal)}`);

      const [hazard] = proposal.hazards;
      if (hazard && !flags.force) {
        throw new IamKubeError(hazard.code, 'nothing was written; pass --force if you mean it');
      }
      if (flags.dryRun || flags.prompt === false) return !flags.dryRun;
      const question = `Write this to aws-auth at ${client.connection.server.host}? [y/N] `;
      const answer = await askLine(io, question);
      if (!io.stream('stdin').isTTY) io.err('\n');
      if (answer !== undefined) return /^y(es)?$/i.test(answer.trim());
      throw new IamKubeError('edit-unconfirmed', 'no answer was given; pass --prompt=false');
    };
    const options = {
      adminGroups: flags.adminGroup,
      lenientMappings: flags.lenientMappings,
      eks,
      approve,
      during: terminal.progress,
    };
    return applyEdit(client, plan, options);
  });
  io.err(written ? 'Updated kube-system/aws-auth.\n' : 'Nothing was written.\n');
}

/** Only the server's own flags say which of its backends comes first, so this cannot refuse. */
async function noteIdentityMappings(client: KubeClient, subject: string, io: Io): Promise<void> {
  const { sources } = await readClusterMappings(client);
  for (const { key, source } of sources.find(({ mode }) => mode === 'CRD')?.entries ?? []) {
    if (key !== principalKey(subject)) continue;
    io.err(`${printable(source)} maps this caller too, and stays as it is.\n`);
  }
}
