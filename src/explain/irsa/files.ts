// Evidence from manifests and from what the AWS CLI prints, for a review or for someone with no access.
import * as z from 'zod';
import { parseArn } from '../../aws/arn.js';
import { readTrustPolicy, type TrustPolicy } from '../../aws/trust-policy/parse.js';
import { providerArnOf } from '../../aws/trust-policy/web-identity.js';
import { isJsonObject } from '../../files/json.js';
import { readText } from '../../files/read.js';
import { decode } from '../../files/schema.js';
import { type KeyPath, parseYaml, parseYamlDocuments, type YamlFile } from '../../files/yaml.js';
import type { AccountName } from '../../irsa/setup/names.js';
import type { KubeObject } from '../../kube/types.js';
import { type ClusterEvidence, type IamEvidence, NoEvidence, type RunningPod } from './evidence.js';

const MAX_IAM_FILE_BYTES = 256 * 1024;
/** Parsed YAML takes about a hundred times its size in memory. */
const MAX_MANIFEST_BYTES = 4 * 1024 * 1024;
const AS_TEXT = { scalarsAsText: true };

const text = z
  .string()
  .nullish()
  .transform((value) => value ?? undefined);
const textMap = z
  .record(z.string(), z.string())
  .nullish()
  .transform((value) => value ?? undefined);
const metadata = z.object({
  name: z.string(),
  namespace: text,
  labels: textMap,
  annotations: textMap,
});
const containers = z
  .array(
    z.object({
      name: z.string(),
      env: z.array(z.object({ name: z.string(), value: text })).nullish(),
      volumeMounts: z.array(z.object({ name: z.string(), mountPath: text })).nullish(),
    }),
  )
  .nullish();
const tokenSource = z.object({
  serviceAccountToken: z.object({ audience: text, path: z.string() }).optional(),
});
const volume = z.object({
  name: z.string(),
  projected: z.object({ sources: z.array(tokenSource).optional() }).optional(),
});
const objectSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('ServiceAccount'), metadata }),
  z.object({
    kind: z.literal('Pod'),
    metadata,
    spec: z.object({
      serviceAccountName: text,
      os: z.object({ name: text }).nullish(),
      nodeSelector: textMap,
      containers,
      initContainers: containers,
      volumes: z.array(volume).nullish(),
    }),
    status: z.object({ phase: text }).nullish(),
  }),
]);
const providerSchema = z.object({
  Url: z.string(),
  ClientIDList: z.array(z.string()),
  ThumbprintList: z.array(z.string()).default([]),
});

function lacking(message: string): () => Promise<never> {
  return () => Promise.reject(new NoEvidence(message));
}

/** Reads ServiceAccounts and pods, alone or in lists. Other kinds are passed over. */
export function clusterFromFiles(paths: readonly string[]): ClusterEvidence {
  const objects = paths
    .flatMap((path) => parseYamlDocuments(readText(path, MAX_MANIFEST_BYTES), path, AS_TEXT))
    .flatMap(itemsOf)
    .filter(({ value }) => isJsonObject(value) && /^(ServiceAccount|Pod)$/i.test(`${value.kind}`))
    .map((item) => ({ item, object: decode(item, objectSchema) }));
  // A manifest with no namespace goes wherever it is applied.
  const within = ({ namespace }: AccountName): typeof objects =>
    objects.filter(({ object }) => (object.metadata.namespace ?? namespace) === namespace);

  return {
    async serviceAccount(account): Promise<KubeObject | undefined> {
      const [first, second] = within(account).filter(
        ({ object }) => object.kind === 'ServiceAccount' && object.metadata.name === account.name,
      );
      if (second) throw second.item.errorAt([], 'this ServiceAccount is defined a second time');
      return first?.object;
    },
    async pods(account): Promise<RunningPod[]> {
      // Only a pod that was read from a cluster has been through admission.
      const pods = within(account).flatMap(({ object }) =>
        object.kind === 'Pod' && object.status?.phase ? [object] : [],
      );
      if (pods.length === 0) throw new NoEvidence('the files hold no running pod of the namespace');
      return pods.filter(({ spec }) => (spec.serviceAccountName ?? 'default') === account.name);
    },
    trialPod: lacking('needs the live cluster'),
    issuer: lacking('pass --issuer'),
    keyIds: lacking('needs the live cluster'),
    publishedKeyIds: lacking('not fetched when reading files'),
  };
}

function itemsOf(file: YamlFile): YamlFile[] {
  const items = isJsonObject(file.value) ? file.value.items : undefined;
  return Array.isArray(items)
    ? items.map((item, index) => partOf(file, ['items', index], item))
    : [file];
}

function partOf(file: YamlFile, at: KeyPath, value: unknown): YamlFile {
  return { ...file, value, errorAt: (path, message) => file.errorAt([...at, ...path], message) };
}

export interface IamFiles {
  /** A trust policy, or the output of `aws iam get-role`. */
  readonly trustPolicy?: string;
  /** The output of `aws iam get-open-id-connect-provider`. */
  readonly provider?: string;
}

export function iamFromFiles(paths: IamFiles): IamEvidence {
  const read = (path: string): YamlFile =>
    parseYaml(readText(path, MAX_IAM_FILE_BYTES), path, AS_TEXT);
  const role = paths.trustPolicy === undefined ? undefined : roleIn(read(paths.trustPolicy));
  const provider =
    paths.provider === undefined ? undefined : decode(read(paths.provider), providerSchema);
  const providersBeside = async (arn: string): Promise<string[]> => {
    const owner = parseArn(arn);
    if (!provider || !owner) throw new NoEvidence('pass --provider');
    return [providerArnOf(owner, provider.Url)];
  };

  return {
    role: role
      ? async (arn) => ({ arn: role.arn ?? arn, trust: role.trust })
      : lacking('pass --trust-policy'),
    async provider(arn) {
      const isIt = (await providersBeside(arn)).includes(arn);
      if (!provider || !isIt) return undefined;
      return { arn, clientIds: provider.ClientIDList, thumbprints: provider.ThumbprintList };
    },
    providersBeside,
  };
}

function roleIn(file: YamlFile): { arn?: string; trust: TrustPolicy } {
  const role = isJsonObject(file.value) ? file.value.Role : undefined;
  if (!isJsonObject(role)) return { trust: readTrustPolicy(file.value, file.errorAt) };
  const policy = partOf(file, ['Role', 'AssumeRolePolicyDocument'], role.AssumeRolePolicyDocument);
  const arn = typeof role.Arn === 'string' ? role.Arn : undefined;
  return { arn, trust: readTrustPolicy(policy.value, policy.errorAt) };
}
