import * as z from 'zod';
import { type Denied, denied, type UserInfo } from '../../../core/verdict.js';
import type { KubeObject } from '../../../kube/types.js';

/** Any name that can be a segment of an API path. */
export const objectName = z.string().regex(/^(?!\.\.?$)[^/%\s\p{C}]{1,253}$/u);

export function accountUser(
  namespace: string,
  { name, uid }: { name: string; uid: string },
  extra: UserInfo['extra'],
): UserInfo {
  const groups = ['system:serviceaccounts', `system:serviceaccounts:${namespace}`];
  return { username: `system:serviceaccount:${namespace}:${name}`, uid, groups, extra };
}

export interface ExpectedObject {
  /** Such as `Pod shop/web-0`. */
  readonly label: string;
  readonly uid?: string;
  /** An object whose deletion was due before this time counts as gone. */
  readonly deletedBeforeMs: number;
}

/** Whether an object that a token is tied to is still the one that it was issued for. */
export function checkObject(
  object: KubeObject | undefined,
  expected: ExpectedObject,
): Denied | undefined {
  const gone = (fault: string): Denied =>
    denied('service-account-token-orphaned', `${expected.label} ${fault}`);
  if (!object) return gone('does not exist');
  const { uid, deletionTimestamp } = object.metadata;
  if (expected.uid !== undefined && uid !== expected.uid) return gone('has been re-created');
  if (deletionTimestamp && Date.parse(deletionTimestamp) < expected.deletedBeforeMs) {
    return gone('is being deleted');
  }
  return undefined;
}
