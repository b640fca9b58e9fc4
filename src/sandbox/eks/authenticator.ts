// Trust: STS says who signed the token. This file says who that is in Kubernetes, as EKS would: the
// hidden creator, then an access entry, then aws-auth. It does not ask the evaluator, so that tests
// can hold the evaluator to it.
import { principalKey } from '../../access/model/identities.js';
import { detailsOf, userOf } from '../../authn/methods/aws-iam/user.js';
import type { AwsIdentity } from '../../aws/identity.js';
import { quote } from '../../core/quote.js';
import { type Authenticated, denied, type Refusal } from '../../core/verdict.js';
import { type AwsAuthData, parseAwsAuth } from '../../mapping/formats/aws-auth.js';
import { MappingIndex } from '../../mapping/lookup.js';
import { type Mapped, mapIdentity } from '../../mapping/mapper.js';
import type { Entry } from '../../mapping/model.js';
import { SIGNED_IN } from './authorizer.js';
import type { EksCluster } from './cluster.js';
import type { KubernetesNames } from './entry-rules.js';

const CREATOR = { username: 'kubernetes-admin', kubernetesGroups: ['system:masters'] };

/** Reads the ConfigMap afresh, so that an edit applies to the next sign-in. */
export type AwsAuthReader = () => Promise<AwsAuthData | undefined>;

export async function signInTo(
  cluster: EksCluster,
  identity: AwsIdentity,
  readAwsAuth?: AwsAuthReader,
): Promise<Authenticated | Refusal> {
  const [via, mapped] = await mapIn(cluster, identity, readAwsAuth);
  if (mapped.kind !== 'mapped') return mapped;
  const user = userOf(identity, mapped, false);
  return {
    kind: 'authenticated',
    method: 'aws-iam',
    user: { ...user, extra: { ...user.extra, [SIGNED_IN]: [] } },
    details: detailsOf(identity, via),
  };
}

async function mapIn(
  { mode, creator, entries }: EksCluster,
  identity: AwsIdentity,
  readAwsAuth?: AwsAuthReader,
): Promise<[via: string, Mapped | Refusal]> {
  if (mode === 'CONFIG_MAP' && creator && principalKey(creator) === principalKey(identity.arn)) {
    return ['creator', await mapBy([rowFor(identity, CREATOR)], identity)];
  }
  const entry = entries.enforcedFor(identity.userId);
  if (entry) return ['access entry', await mapBy([rowFor(identity, entry)], identity)];
  if (mode !== 'API') {
    return ['aws-auth', await mapBy(parseAwsAuth(await readAwsAuth?.()).entries, identity)];
  }
  const message = `${quote(identity.canonicalArn)} has no access entry for its ID`;
  return ['access entry', denied('identity-not-mapped', message)];
}

function mapBy(rows: readonly Entry[], identity: AwsIdentity): Promise<Mapped | Refusal> {
  const backends = [{ mode: 'EKSConfigMap' as const, index: new MappingIndex(rows) }];
  // There is no EC2, so every instance has the host name that EC2 makes from an instance's ID.
  return mapIdentity(identity, backends, async (instanceId) => `${instanceId}.ec2.internal`);
}

/** Names are filled in as those of an aws-auth row for this very caller would be. */
function rowFor({ canonicalArn }: AwsIdentity, names: KubernetesNames): Entry {
  return {
    section: 'mapRoles',
    match: 'arn',
    subject: canonicalArn,
    key: canonicalArn.toLowerCase(),
    username: names.username,
    groups: names.kubernetesGroups,
    source: `the access entry of ${canonicalArn}`,
    line: 0,
    column: 0,
  };
}
