// The form in which the well-known policies are written down.
import type { JsonObject } from '../../core/json.js';

/** Lists are words with white space between them. */
export interface AllowStatement {
  /** By service. */
  readonly actions: Readonly<Record<string, string>>;
  /** ARNs from the service on, which leaves out the partition. Default: every resource. */
  readonly on?: string;
  readonly when?: JsonObject;
  /** Whether the source leaves this out of its policies for the `aws-iso` partitions. */
  readonly notIsolated?: boolean;
}

export function statementsOf(
  statements: readonly AllowStatement[],
  partition: string,
): JsonObject[] {
  return statements
    .filter(({ notIsolated }) => !(notIsolated && partition.startsWith('aws-iso')))
    .map(({ actions, on, when }) => ({
      Effect: 'Allow',
      Action: Object.entries(actions).flatMap(([service, names]) =>
        names.split(/\s+/).map((name) => `${service}:${name}`),
      ),
      Resource: on?.split(/\s+/).map((resource) => `arn:${partition}:${resource}`) ?? '*',
      ...(when && { Condition: when }),
    }));
}
