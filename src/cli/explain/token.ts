import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import { Parts } from '../../core/parts.js';
import { PatientKubeClient } from '../../kube/patient-client.js';
import { explainWithChain } from '../../tools/explain/chain.js';
import { describeCredential } from '../../tools/explain/credential.js';
import { ok, optional, resultOf, type Step } from '../../tools/explain/step.js';
import { chainOptionsFrom, hasTokenMethod, needsCluster } from '../authn-flags.js';
import { addMethodFlags, type ChainFlags, startChain } from '../chain.js';
import { readCredential } from '../credential-input.js';
import { addExamples, type ContextFlags, outputFlag } from '../flags.js';
import type { Io } from '../io.js';
import { addCrlFlag, addRevocationFlags } from '../revocation-flags.js';
import { terminalOf } from '../terminal.js';
import { printSteps } from './print.js';

/** How long to wait for mappings and revocations that come from the cluster. */
const LOAD_MS = 10_000;

interface Flags extends ChainFlags, ContextFlags {
  output: string;
}

export function defineToken(command: Command, io: Io): void {
  command
    .description('Decode a token or certificate, and show what each authenticator makes of it')
    .argument('[file]', 'holds the token or certificate (default: standard input)')
    .addOption(outputFlag('text', 'json'))
    .optionsGroup("The chain's flags, as for `iamkube proxy`:")
    .option('--kubeconfig <file>', 'the cluster, for methods that look something up')
    .option('--context <name>', 'context of that kubeconfig');
  addCrlFlag(addRevocationFlags(addMethodFlags(command)));
  addExamples(
    command,
    'iamkube token -i prod | iamkube explain token',
    'iamkube explain token client.crt --client-ca-file ca.crt',
  ).action(async (file: string | undefined, flags: Flags) => {
    const credential = await readCredential(file, io);
    const decoded = describeCredential(credential, Date.now());
    const verdicts = await terminalOf(io).progress(
      'Asking the chain',
      askChain(credential, flags, io),
    );
    // With no method named, the question is only what the credential holds.
    printSteps(
      verdicts ? [...withoutGuesses(decoded, verdicts), ...verdicts] : decoded.map(optional),
      flags.output,
      io,
    );
  });
}

/** The chain knows the server's flags, such as its clock skew, so its verdict replaces our guesses. */
function withoutGuesses(decoded: readonly Step[], verdicts: readonly Step[]): Step[] {
  const isAccepted = resultOf(verdicts) === 'ok';
  if (decoded[0]?.code === 'credential-unrecognized') return [];
  return decoded.flatMap((step) => {
    if (!isAccepted) return step;
    if (step.name === 'claims') return ok('claims', step.summary.replace(/^unverified: /, ''));
    return step.status === 'failed' ? [] : step;
  });
}

/** Undefined if the flags name no method. */
async function askChain(
  credential: string,
  flags: Flags,
  { env }: Io,
): Promise<Step[] | undefined> {
  const options = chainOptionsFrom(flags);
  const { awsConfig, revocationConfigmap, kubeconfig, context } = flags;
  if (!hasTokenMethod(options) && !options.clientCaFile && !awsConfig) return undefined;

  return Parts.during(async (parts) => {
    const live = kubeconfig || context || needsCluster(options) || revocationConfigmap;
    const cluster = live
      ? parts.own(PatientKubeClient.from({ env, kubeconfig, context }))
      : undefined;
    const { chain, revocations, waitingFor } = await startChain(flags, { cluster, env }, parts);
    const loading = (): boolean => revocations?.ready === false || waitingFor().length > 0;
    for (const deadline = Date.now() + LOAD_MS; loading() && Date.now() < deadline; )
      await sleep(20);
    return explainWithChain(credential, chain);
  });
}
