// The state that a plan leads to, for Terraform or a GitOps controller to bring about instead.
import { Plan } from '../../core/plan.js';
import type { KubeObject } from '../../kube/types.js';
import type { Permissions } from '../permissions.js';
import type { ServiceAccountName } from '../setup/names.js';

export type TextMap = Readonly<Record<string, string>>;

export interface ProviderResource {
  readonly kind: 'provider';
  readonly arn: string;
  readonly exists: boolean;
  readonly issuer: string;
  /** These two include what the provider already has. */
  readonly audiences: readonly string[];
  readonly thumbprints: readonly string[];
}

export interface RoleResource extends Permissions {
  readonly kind: 'role';
  readonly name: string;
  readonly exists: boolean;
  /** The JSON of the whole trust policy, with the statements of others. */
  readonly trust: string;
  /** An existing role keeps its boundary if none is given, and keeps its other tags. */
  readonly boundaryArn?: string;
  readonly tags: TextMap;
}

export interface AssociationResource extends ServiceAccountName {
  readonly kind: 'association';
  readonly cluster: string;
  /** Set if the association exists. */
  readonly id?: string;
  readonly roleArn: string;
  readonly targetRoleArn?: string;
  readonly disableSessionTags?: boolean;
  readonly sessionPolicy?: string;
  /** These include what the association already has. */
  readonly tags: TextMap;
}

/** A namespace that does not exist yet. */
export interface NamespaceResource {
  readonly kind: 'namespace';
  readonly name: string;
}

export interface AccountResource extends ServiceAccountName {
  readonly kind: 'account';
  readonly existing?: KubeObject;
  /** These two are laid over the existing ones. Null removes an annotation. */
  readonly labels?: TextMap;
  readonly annotations?: Readonly<Record<string, string | null>>;
}

export type Resource =
  ProviderResource | RoleResource | AssociationResource | NamespaceResource | AccountResource;

export class WorkloadPlan extends Plan {
  /**
   * Everything that was asked for, changed or not: Terraform and Argo CD delete what a later
   * output leaves out. New things lack iamkube's marks, so that its `delete` leaves them alone.
   */
  readonly resources: Resource[] = [];
}
