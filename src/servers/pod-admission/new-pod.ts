// Trust: the caller is not authenticated, so nothing about the AdmissionReview that it sends is
// assumed. A pod may hold secrets in its variables, so no message repeats any of it.

import { IamKubeError } from '../../core/error.js';
import { isJsonObject, type JsonObject } from '../../core/json.js';
import type { CredentialMethod, Pod } from '../../workload/pod.js';
import type { AdmissionReview, Admitted, Rejected } from '../admission/review.js';
import type { Addition } from './patch.js';

/** Each container adds to the patch, so this bounds the reply. */
const MAX_CONTAINERS = 1000;
/** Only names of these forms go into a lookup. kube-apiserver allows no others. */
const NAMESPACE = /^[a-z0-9][a-z0-9-]{0,62}$/;
const ACCOUNT_NAME = /^[a-z0-9][a-z0-9.-]{0,252}$/;

export interface NewPod {
  readonly namespace: string;
  readonly pod: Pod;
}

export type Admission =
  | (Admitted & {
      /** Absent when the pod has no AWS identity. */
      readonly method?: CredentialMethod;
      readonly patch: readonly Addition[];
    })
  | Rejected;

/** The pod being created, or undefined for any other request. Throws `irsa-review-invalid`. */
export function newPodOf({ request }: AdmissionReview): NewPod | undefined {
  const { operation = 'CREATE', kind, namespace, object: pod } = request;
  // An existing pod's containers and volumes cannot change, so a patch would fail the update.
  if (operation !== 'CREATE' || (isJsonObject(kind) && kind.kind !== 'Pod')) return undefined;
  if (!isName(namespace, NAMESPACE)) throw invalid('request.namespace is not a namespace');
  if (!isJsonObject(pod) || !isJsonObject(pod.spec)) throw invalid('request.object is not a pod');

  const { spec } = pod;
  const metadata = fieldsAt(pod.metadata, 'metadata');
  fieldsAt(metadata.labels, 'metadata.labels');
  for (const value of Object.values(fieldsAt(metadata.annotations, 'metadata.annotations'))) {
    if (typeof value !== 'string') throw invalid("the pod's annotations are not all strings");
  }
  if (spec.serviceAccountName && !isName(spec.serviceAccountName, ACCOUNT_NAME)) {
    throw invalid("the pod's spec.serviceAccountName is not the name of a ServiceAccount");
  }
  listAt(spec.volumes, 'spec.volumes');
  for (const name of ['initContainers', 'containers']) {
    const containers = listAt(spec[name], name);
    if (containers.length > MAX_CONTAINERS) {
      throw invalid(`the pod has more than ${MAX_CONTAINERS} ${name}`);
    }
    for (const container of containers) {
      listAt(container.env, 'env');
      listAt(container.volumeMounts, 'volumeMounts');
    }
  }
  return { namespace, pod: pod as unknown as Pod };
}

function isName(value: unknown, form: RegExp): value is string {
  return typeof value === 'string' && form.test(value);
}

function fieldsAt(value: unknown, name: string): JsonObject {
  if (value === undefined || value === null) return {};
  if (isJsonObject(value)) return value;
  throw invalid(`the pod's ${name} is not an object`);
}

function listAt(value: unknown, name: string): JsonObject[] {
  if (value === undefined || value === null) return [];
  if (Array.isArray(value) && value.every(isJsonObject)) return value;
  throw invalid(`the pod's ${name} is not a list of objects`);
}

function invalid(message: string): IamKubeError {
  return new IamKubeError('irsa-review-invalid', message);
}
