// Reads what an EKS cluster holds for one principal, through the one reader of a cluster's access.

import { AccessEvaluator } from '../../../access/model/evaluator.js';
import type { MappedIdentity } from '../../../access/model/identities.js';
import { hasNameOf } from '../../../access/model/principal-name.js';
import { isEksEndpoint } from '../../../access/read/eks-cluster.js';
import { readPicture } from '../../../access/read/picture.js';
import { type ResolvedPrincipal, resolvePrincipal } from '../../../access/read/principal.js';
import { AccessTarget } from '../../../access/read/target.js';
import type { EksCluster } from '../../../aws/eks.js';
import type { Env } from '../../../core/env.js';
import { codeOf } from '../../../core/error.js';
import { Parts } from '../../../core/parts.js';
import type { Reason } from '../../../core/verdict.js';
import { hasStatus, type KubeClient } from '../../../kube/client.js';
import { PatientKubeClient } from '../../../kube/patient-client.js';
import type { FixTarget } from '../fixes.js';
import { type AskedRequest, type RequestFlags, resolveRequest } from '../request.js';
import { reasonOf } from '../step.js';
import { type EksRoute, fixTargetOf } from './route.js';

export interface EksQuestion extends EksRoute {
  /** The principal, in any form. */
  readonly arn: string;
  readonly request: RequestFlags & { readonly namespace: string };
  readonly env: Env;
  /** Whether `profile` is also to sign in to the cluster, in place of the context's user. */
  readonly signsInByProfile: boolean;
  /** Whether the server has accepted a token that was signed for `lookup.clusterName`. */
  readonly isNameAccepted?: boolean;
}

export interface EksView {
  /** Undefined if EKS did not describe it; `fault` then says why. */
  readonly cluster?: EksCluster;
  readonly fault?: Reason;
  /** True if the server has neither the address nor the CA of the EKS cluster. */
  readonly mayBeProxy: boolean;
  /** Its picture has only the access entries that bear the principal's name. */
  readonly evaluator: AccessEvaluator;
  readonly principal: ResolvedPrincipal;
  /** Who the principal signs in as. */
  readonly identity?: MappedIdentity;
  readonly request: AskedRequest;
  readonly fixTarget: FixTarget;
}

/** Undefined for a cluster that is not EKS's. */
export async function readEksView(question: EksQuestion): Promise<EksView | undefined> {
  return Parts.during(async (parts) => {
    const kube = parts.own(new PatientKubeClient(question.context, question.env));
    const found = await findCluster(kube, question, parts);
    if (!found) return undefined;
    const cluster = found.eks?.cluster;
    const mayBeProxy = !!cluster && !isEksEndpoint(cluster, kube);
    const byProfile = question.signsInByProfile
      ? await found.signedInByAws(question.env)
      : undefined;
    const target = byProfile ? parts.own(byProfile) : found;

    const { arn } = question;
    const [picture, principal, request] = await Promise.all([
      readPicture(target, { only: hasNameOf(arn) }),
      // Without the cluster, these credentials may be for any account, or for none.
      cluster ? resolvePrincipal(target, arn) : { arn, exists: undefined, former: [] },
      resolveRequest(target.kube, question.request, question.request.namespace),
    ]);
    const evaluator = new AccessEvaluator(picture);
    return {
      cluster,
      fault: found.eksFault && reasonOf(found.eksFault.cause),
      mayBeProxy,
      evaluator,
      principal,
      identity: evaluator.identityOf(arn),
      request,
      fixTarget: fixTargetOf(question, cluster, { isSignedInByProfile: !!byProfile, mayBeProxy }),
    };
  });
}

async function findCluster(
  kube: KubeClient,
  { lookup, isNameAccepted }: EksQuestion,
  parts: Parts,
): Promise<AccessTarget | undefined> {
  const target = await AccessTarget.ofContext(kube, lookup).catch((error: unknown) => {
    // The server hides its version from a refused caller, and nothing else says that it is EKS's.
    if (!hasStatus(error, 401)) throw error;
  });
  if (!target?.eks && !target?.eksFault) return undefined;
  parts.own(target);
  if (!isNameAccepted || codeOf(target.eksFault?.cause) !== 'cluster-id-mismatch') return target;
  // A proxy has its own address and CA, so the name is all that ties it to the cluster behind it.
  const { account } = await target.account();
  const hint = { account, ...lookup.hint };
  return parts.own(await AccessTarget.ofContext(kube, { ...lookup, hint }));
}
