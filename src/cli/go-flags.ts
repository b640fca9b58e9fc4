// The flags that aws-iam-authenticator takes on every command.
import { type Command, InvalidArgumentError } from 'commander';
import { CLUSTER_ID_FLAG } from './cluster-id.js';
import { addLogFlags, type LogFlags } from './log-flags.js';

const GATES = [
  'ConfiguredInitDirectories',
  'SSORoleMatch',
  'IAMIdentityMappingCRD',
  'AllAlpha',
  'AllBeta',
] as const;

type FeatureGate = (typeof GATES)[number];
type FeatureGates = Partial<Record<FeatureGate, boolean>>;

export interface GoFlags extends LogFlags {
  config?: string;
  clusterId?: string;
  featureGates?: FeatureGates;
}

export function addGoFlags(command: Command): Command {
  command
    .option('-c, --config <file>', 'aws-iam-authenticator config file')
    .option(CLUSTER_ID_FLAG.spec, CLUSTER_ID_FLAG.description)
    .option(
      '--feature-gates <name=bool,...>',
      'ConfiguredInitDirectories and SSORoleMatch (default: off)',
      parseGates,
    );
  return addLogFlags(command);
}

function parseGates(text: string, earlier: FeatureGates = {}): FeatureGates {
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

export function gateIsOn({ featureGates }: GoFlags, gate: FeatureGate): boolean {
  return featureGates?.[gate] ?? featureGates?.AllAlpha ?? false;
}
