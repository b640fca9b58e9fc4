import * as z from 'zod';
import type { Env } from '../core/env.js';
import { codeOf, IamKubeError } from '../core/error.js';
import { parseJsonObject } from '../core/json.js';
import { quote } from '../core/quote.js';
import { runProgram } from '../core/run-program.js';
import type { ExecConfig, KubeCluster } from './kubeconfig/schema.js';

const TIMEOUT_MINUTES = 2;

const credentialSchema = z.object({
  apiVersion: z.string(),
  status: z.object({
    token: z.string().optional(),
    clientCertificateData: z.string().optional(),
    clientKeyData: z.string().optional(),
    expirationTimestamp: z.string().nullish(),
  }),
});

export type ExecCredential = z.infer<typeof credentialSchema>;

/** The variables that the kubeconfig itself sets for a plugin. */
export function variablesOf({ env }: ExecConfig): Env {
  return Object.fromEntries((env ?? []).map(({ name, value }) => [name, value ?? '']));
}

/** The environment that kubectl gives a plugin when it has no terminal to offer. */
export function pluginEnv(exec: ExecConfig, cluster: KubeCluster, env: Env): Env {
  const spec = { interactive: false, cluster: exec.provideClusterInfo ? cluster : undefined };
  return {
    ...env,
    ...variablesOf(exec),
    KUBERNETES_EXEC_INFO: JSON.stringify({
      kind: 'ExecCredential',
      apiVersion: exec.apiVersion,
      spec,
    }),
  };
}

/** Runs a kubeconfig's credential plugin. Its output holds a secret, so no error quotes it. */
export async function runExecPlugin(
  exec: ExecConfig,
  cluster: KubeCluster,
  env: Env,
): Promise<ExecCredential> {
  const fail = (fault: string): IamKubeError =>
    new IamKubeError('exec-plugin-failed', `credential plugin ${quote(exec.command)} ${fault}`);
  const result = await runProgram([exec.command, ...(exec.args ?? [])], {
    env: pluginEnv(exec, cluster, env),
    timeoutMinutes: TIMEOUT_MINUTES,
  });
  if (result.kind === 'not-started') {
    const code = codeOf(result.error);
    throw fail(code === 'ENOENT' ? 'was not found' : `did not start (${code})`);
  }
  if (result.kind === 'stopped') throw fail(result.fault);
  if (result.status !== 0) {
    throw fail(`failed (${result.status}): ${quote(result.stderr.trim(), 600)}`);
  }

  const credential = credentialSchema.safeParse(parseJsonObject(result.stdout.toString())).data;
  if (!credential) throw fail('printed no ExecCredential');
  if (credential.apiVersion !== exec.apiVersion) {
    const asked = quote(exec.apiVersion ?? '');
    throw fail(`answered in ${quote(credential.apiVersion)}, but the kubeconfig asks for ${asked}`);
  }
  if (!credential.status.token && !credential.status.clientKeyData) {
    throw fail('gave neither a token nor a client certificate');
  }
  return credential;
}
