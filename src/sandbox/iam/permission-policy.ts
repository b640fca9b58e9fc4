// A permission policy is read as a trust policy for everyone, with each statement's resources as one
// more condition, so that the one evaluator judges both kinds.
import * as z from 'zod';
import {
  evaluateTrust,
  type TrustRequest,
  type TrustResult,
} from '../../aws/trust-policy/evaluate.js';
import { type Condition, readTrustPolicy, type TrustPolicy } from '../../aws/trust-policy/parse.js';
import { parseJsonObject } from '../../core/json.js';
import { iamError } from './errors.js';

const RESOURCE_KEY = 'the resource';

export interface PermissionPolicy {
  /** As it was sent. */
  readonly text: string;
  readonly rules: TrustPolicy;
}

export interface PermissionRequest extends Pick<TrustRequest, 'action' | 'context'> {
  readonly resource: string;
}

const oneOrMany = <Item extends z.ZodType>(item: Item) =>
  z.preprocess((value) => [value].flat(), z.array(item).min(1));
const resources = oneOrMany(
  z.string().regex(/^(\*$|arn:)/, 'a resource must be an ARN or "*"'),
).optional();
const statementSchema = z
  .looseObject({
    Resource: resources,
    NotResource: resources,
    Principal: z.never('a permission policy must not name a principal').optional(),
  })
  .refine(
    (it) => !it.Resource !== !it.NotResource,
    'a statement needs either Resource or NotResource',
  );
const policySchema = z.looseObject({ Statement: oneOrMany(statementSchema) });

export function parsePermissionPolicy(text: string): PermissionPolicy {
  const malformed = (message: string) =>
    iamError('MalformedPolicyDocument', `Syntax errors in policy: ${message}`);
  const json = parseJsonObject(text);
  if (!json) throw malformed('it is not a JSON object');
  const { data, error } = policySchema.safeParse(json);
  if (!data) throw malformed(`${error.issues[0]?.path.join('.')}: ${error.issues[0]?.message}`);

  const Statement = data.Statement.map(({ Resource, NotResource, ...rest }) => ({
    ...rest,
    Principal: { AWS: '*' },
  }));
  const policy = readTrustPolicy({ ...data, Statement }, (_, message) => malformed(message));
  const statements = policy.statements.map((statement, index) => {
    const { Resource, NotResource = [] } = data.Statement[index] ?? {};
    const onResource: Condition = {
      operator: Resource ? 'StringLike' : 'StringNotLike',
      key: RESOURCE_KEY,
      values: Resource ?? NotResource,
    };
    return { ...statement, conditions: [onResource, ...statement.conditions] };
  });
  return { text, rules: { ...policy, statements } };
}

export function evaluatePermission(
  { rules }: PermissionPolicy,
  { action, resource, context }: PermissionRequest,
): TrustResult {
  const caller = { type: 'aws', arns: [] } as const;
  return evaluateTrust(rules, {
    action,
    caller,
    context: { ...context, [RESOURCE_KEY]: [resource] },
  });
}

/** The context keys that a policy's conditions and variables read. */
export function contextKeysOf({ rules }: PermissionPolicy): string[] {
  const conditions = rules.statements.flatMap((statement) => statement.conditions);
  const variables = conditions
    .flatMap(({ values }) => values)
    .flatMap((value) => value.match(/(?<=\$\{)\w+:[^${},]+/g) ?? []);
  return [...conditions.map(({ key }) => key).filter((key) => key !== RESOURCE_KEY), ...variables];
}

/** IAM's quotas do not count white space. */
export function sizeOf(text: string): number {
  return text.replace(/\s/g, '').length;
}
