import type { Command } from 'commander';
import { readConfigFile } from '../../mapping/backends/mounted-file.js';
import {
  type ListenFlags,
  listenSettings,
  warnOfUnknownKeys,
} from '../../servers/token-review/settings.js';
import {
  ensureKeyPair,
  keyPairIn,
  writeWebhookKubeconfig,
} from '../../servers/token-review/state-files.js';
import { clusterIdFrom } from '../cluster-id.js';
import { addExamples } from '../flags.js';
import { addGoFlags, type GoFlags, gateIsOn } from '../go-flags.js';
import type { Io } from '../io.js';
import { addListenFlags } from '../listen-flags.js';
import { loggerFrom } from '../log-flags.js';
import { asLines } from '../terminal.js';

const LOCAL_KUBECONFIG = 'aws-iam-authenticator.kubeconfig';

export function define(command: Command, io: Io): void {
  addExamples(
    addListenFlags(addGoFlags(command)),
    'iamkube init -i prod',
    'iamkube init -c config.yaml --feature-gates ConfiguredInitDirectories=true',
  ).action((flags: GoFlags & ListenFlags) => init(flags, io));
}

async function init(flags: GoFlags & ListenFlags, io: Io): Promise<void> {
  const { values } = readConfigFile(flags.config);
  const logger = loggerFrom(flags, io, values.get('log-verbosity').text());
  warnOfUnknownKeys(values, logger);
  clusterIdFrom(flags.clusterId, io.env, values);
  const settings = listenSettings(values, flags);

  const inPlace = gateIsOn(flags, 'ConfiguredInitDirectories');
  const final = keyPairIn(settings.stateDir);
  const pair = inPlace ? final : keyPairIn('.');
  const kubeconfig = inPlace ? settings.generateKubeconfig : LOCAL_KUBECONFIG;
  await ensureKeyPair(pair, settings, logger);
  writeWebhookKubeconfig(kubeconfig, { ...settings, certFile: pair.certFile });

  const place = (from: string, to: string): string =>
    inPlace ? `${to} is ready` : `Copy ${from} to ${to} on each control-plane node`;
  const lines = [
    place(pair.certFile, final.certFile),
    place(pair.keyFile, final.keyFile),
    place(kubeconfig, settings.generateKubeconfig),
    `Start kube-apiserver with --authentication-token-webhook-config-file=${settings.generateKubeconfig}`,
  ];
  io.out(asLines(lines));
}
