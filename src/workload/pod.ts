// The fields of a pod that injection reads, and what a container has once it is injected.
import { posix } from 'node:path';

export interface Container {
  name: string;
  env?:
    | {
        name: string;
        value?: string;
        valueFrom?: { configMapKeyRef?: { name: string; key: string } };
      }[]
    | null;
  envFrom?:
    | { prefix?: string; configMapRef?: { name: string }; secretRef?: { name: string } }[]
    | null;
  volumeMounts?: { name: string; mountPath?: string }[] | null;
}

export interface TokenProjection {
  audience?: string;
  expirationSeconds?: number;
  path: string;
}

export interface Pod {
  metadata?: {
    name?: string;
    generateName?: string;
    labels?: Record<string, string> | null;
    annotations?: Record<string, string> | null;
  } | null;
  spec: {
    serviceAccountName?: string;
    os?: { name?: string } | null;
    nodeSelector?: Record<string, string> | null;
    initContainers?: Container[] | null;
    containers?: Container[] | null;
    volumes?:
      | { name: string; projected?: { sources?: { serviceAccountToken?: TokenProjection }[] } }[]
      | null;
  };
}

/** For each method, the variables that name the source of credentials and the token's file. */
export const METHOD_VARIABLES = {
  sts_web_identity: ['AWS_ROLE_ARN', 'AWS_WEB_IDENTITY_TOKEN_FILE'],
  container_credentials: [
    'AWS_CONTAINER_CREDENTIALS_FULL_URI',
    'AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE',
  ],
} as const;
export type CredentialMethod = keyof typeof METHOD_VARIABLES;

export function containersOf({ spec }: Pod): Container[] {
  return [...(spec.initContainers ?? []), ...(spec.containers ?? [])];
}

/** Whether Pod Identity reached the pod. Some containers may have been skipped. */
export function hasAgentVariables(pod: Pod): boolean {
  const [uri] = METHOD_VARIABLES.container_credentials;
  return containersOf(pod).some(({ env }) => env?.some(({ name }) => name === uri));
}

export function isForWindows({ spec }: Pod): boolean {
  return (
    spec.os?.name === 'windows' ||
    spec.nodeSelector?.['kubernetes.io/os'] === 'windows' ||
    spec.nodeSelector?.['beta.kubernetes.io/os'] === 'windows'
  );
}

/** How a container of this pod spells the path of a mounted file. */
export function fileInPod(pod: Pod, file: string): string {
  return isForWindows(pod) ? `C:${file.replaceAll('/', '\\')}` : file;
}

export interface Injected {
  readonly method: CredentialMethod;
  /** The role's ARN, or the URL of the credentials agent. Absent if it is not a literal. */
  readonly source?: string;
  readonly tokenFile?: string;
  /** The projected token that is mounted at `tokenFile`. Absent if there is none. */
  readonly token?: TokenProjection;
}

/** How a container gets AWS credentials, whoever set that up. Undefined if it was not injected. */
export function injectedInto(pod: Pod, container: Container): Injected | undefined {
  const env = new Map(container.env?.map(({ name, value }) => [name, value]));
  // The SDKs try web identity first.
  for (const method of ['sts_web_identity', 'container_credentials'] as const) {
    const [sourceName, fileName] = METHOD_VARIABLES[method];
    if (!env.has(sourceName) && !env.has(fileName)) continue;
    const tokenFile = env.get(fileName);
    const token = tokenAt(pod, container, tokenFile);
    return { method, source: env.get(sourceName), tokenFile, token };
  }
  return undefined;
}

/** The projected token that a container finds at `file`. */
export function tokenAt(
  pod: Pod,
  container: Container,
  file?: string,
): TokenProjection | undefined {
  for (const { name, mountPath = '' } of container.volumeMounts ?? []) {
    const volume = pod.spec.volumes?.find((candidate) => candidate.name === name);
    for (const { serviceAccountToken: token } of volume?.projected?.sources ?? []) {
      if (token && fileInPod(pod, posix.join(mountPath, token.path)) === file) return token;
    }
  }
  return undefined;
}
