// What `eks update-kubeconfig --all` finds out, before it touches a kubeconfig.
import type { AwsContext } from '../../../aws/credentials/resolve.js';
import type { EksCluster } from '../../../aws/eks.js';
import { IamKubeError } from '../../../core/error.js';

/** Whom a context signs in as. A role is one in the cluster's own account. */
export type SignIn =
  | { readonly profile: string }
  | { readonly ssoSession: string; readonly startUrl: string; readonly roleName: string };

/** One account, as a login or one profile reaches it. */
export interface FleetAccount {
  readonly id: string;
  /** What `{account}` stands for in a name. */
  readonly name: string;
  /** How messages name it. */
  readonly label: string;
  readonly regions: readonly string[];
  /** Each gets a context for every cluster. Each AWS call is tried as them, in order. */
  readonly identities: readonly { readonly signIn: SignIn; readonly aws: AwsContext }[];
}

/** A login, or some profiles. */
export interface AccountSource {
  /** Each gives undefined for an account that is to be passed over, or throws an IamKubeError. */
  readonly accounts: readonly (() => Promise<FleetAccount | undefined>)[];
  /**
   * Once the accounts have been read, says whether a sign-in to an account is still to be had.
   * `unknown` is for one of another source, and for one whose lookup failed.
   */
  statusOf(signIn: SignIn, accountId: string): 'present' | 'gone' | 'unknown';
  /** What the user should know of the accounts that were passed over. */
  notes(): string[];
  close(): void;
}

export interface FoundCluster {
  readonly account: FleetAccount;
  readonly cluster: EksCluster;
}

export interface Fleet {
  /** Those that can be connected to. */
  readonly clusters: readonly FoundCluster[];
  /** Where clusters were looked for. */
  readonly regions: readonly string[];
  readonly failures: readonly IamKubeError[];
  readonly notes: readonly string[];
  /** True only if a listing that succeeded shows the cluster, or the way into it, to be gone. */
  isGone(clusterArn: string, signIn: SignIn): boolean;
}

/** Says which part of the fleet an expected failure is about. Any other error is thrown again. */
export function failureIn(place: string, error: unknown): IamKubeError {
  if (!(error instanceof IamKubeError)) throw error;
  return new IamKubeError(error.code, `cannot read ${place}: ${error.message}`, { cause: error });
}
