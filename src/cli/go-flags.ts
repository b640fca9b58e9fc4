// The flags that aws-iam-authenticator takes on every command.
import { type Command, InvalidArgumentError } from 'commander';
import type { Env } from '../files/env.js';
import type { ConfigValue } from '../files/go-config.js';
import { isClusterId } from '../token/format.js';
import { IamKubeError } from '../verdict/error.js';
import { quote } from '../verdict/quote.js';
import { addLogFlags, type LogFlags } from './log-flags.js';

const CLUSTER_ID_VARIABLE = 'KUBERNETES_AWS_AUTHENTICATOR_CLUSTER_ID';
const GATES = [
  'ConfiguredInitDirectories',
  'SSORoleMatch',
  'IAMIdentityMappingCRD',
  'AllAlpha',
  'AllBeta',
] as const;

type Gate = (typeof GATES)[number];
type Gates = Partial<Record<Gate, boolean>>;

export interface GoFlags extends LogFlags {
  config?: string;
  clusterId?: string;
  featureGates?: Gates;
}

export function addGoFlags(command: Command): Command {
  command
    .option('-c, --config <file>', 'aws-iam-authenticator config file')
    .option('-i, --cluster-id <id>', 'the ID that tokens are bound to')
    .option(
      '--feature-gates <name=bool,...>',
      'ConfiguredInitDirectories and SSORoleMatch (default: off)',
      parseGates,
    );
  return addLogFlags(command);
}

function parseGates(text: string, earlier: Gates = {}): Gates {
  const gates = { ...earlier };
  for (const pair of text.split(',').filter(Boolean)) {
    const [, name, on] = /^\s*(\w+)\s*=\s*(?:(1|t|true)|0|f|false)\s*$/i.exec(pair) ?? [];
    const gate = GATES.find((known) => known === name);
    if (!gate) {
      throw new InvalidArgumentError(`Expected NAME=true or NAME=false, of ${GATES.join(', ')}.`);
    }
    gates[gate] = on !== undefined;
  }
  return gates;
}

export function gateIsOn({ featureGates }: GoFlags, gate: Gate): boolean {
  return featureGates?.[gate] ?? featureGates?.AllAlpha ?? false;
}

/** From the flag, else the environment, else the config file. */
export function clusterIdFrom(flag: string | undefined, env: Env, config?: ConfigValue): string {
  const id = flag || env[CLUSTER_ID_VARIABLE] || config?.get('clusterID').text();
  if (id && isClusterId(id)) return id;
  const message = id
    ? `the cluster ID ${quote(id)} must be printable ASCII, with no space at either end`
    : `no cluster ID: pass --cluster-id, or set ${CLUSTER_ID_VARIABLE} or clusterID in --config`;
  throw new IamKubeError('usage', message);
}
