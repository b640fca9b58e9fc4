// IAM's policy simulator, for roles. It knows no resource policies and no organization.
import * as z from 'zod';
import type { InputOf } from '../api/service.js';
import type { Tree } from '../sts/protocol.js';
import { iamError } from './errors.js';
import {
  arn,
  type IamContext,
  type IamOperations,
  list,
  operation,
  page,
  paged,
} from './operation.js';
import {
  contextKeysOf,
  type PermissionRequest,
  parsePermissionPolicy,
} from './permission-policy.js';
import {
  type NamedPolicy,
  permissionOf,
  policiesOf,
  type RolePolicies,
} from './role-permissions.js';

const DECISIONS = {
  allow: 'allowed',
  'explicit-deny': 'explicitDeny',
  'implicit-deny': 'implicitDeny',
};

const question = {
  ActionNames: z.array(z.string().min(3).max(128)),
  ResourceArns: list(z.string().min(1).max(2048)),
  PolicyInputList: list(z.string()),
  PermissionsBoundaryPolicyInputList: list(z.string()),
  ContextEntries: list(
    z.object({ ContextKeyName: z.string().min(5).max(256), ContextKeyValues: list(z.string()) }),
  ),
  ...paged,
};
type Simulation = InputOf<typeof question>;

export const SIMULATION_OPERATIONS: IamOperations = {
  SimulatePrincipalPolicy: operation({ ...question, PolicySourceArn: arn }, (input, context) => {
    const role = context.iam.roleAt(input.PolicySourceArn);
    if (!role) throw iamError('NoSuchEntity', `The role ${input.PolicySourceArn} cannot be found.`);
    return answer(input, policiesOf(role, context.iam), context);
  }),

  SimulateCustomPolicy: operation(
    { ...question, PolicyInputList: z.array(z.string()) },
    (input, context) => answer(input, { identity: [], boundary: undefined }, context),
  ),
};

/** The question's policies are added to `own`, and its boundary replaces that of `own`. */
function answer(input: Simulation, own: RolePolicies, context: IamContext): Tree {
  const [boundary = own.boundary] = given('PermissionsBoundaryPolicyInputList', input);
  const identity = [...own.identity, ...given('PolicyInputList', input)];
  const values = Object.fromEntries(
    input.ContextEntries.map((it) => [it.ContextKeyName.toLowerCase(), it.ContextKeyValues]),
  );
  const resources = input.ResourceArns.length > 0 ? input.ResourceArns : ['*'];
  const requests = input.ActionNames.flatMap((action) =>
    resources.map((resource) => ({ action, resource, context: values })),
  );
  return page(
    'EvaluationResults',
    requests.entries(),
    {
      keyOf: ([index]) => `${index}`.padStart(9, '0'),
      describe: ([, request]) => simulate({ identity, boundary }, request),
    },
    input,
    context,
  );
}

function given(member: keyof Simulation & `${string}InputList`, input: Simulation): NamedPolicy[] {
  try {
    return input[member].map((text, index) => ({
      id: `${member}.${index + 1}`,
      type: 'none',
      document: parsePermissionPolicy(text),
    }));
  } catch {
    throw iamError('InvalidInput', `${member} has invalid content.`);
  }
}

/** To the simulator, a context key that was not given is absent from the request. */
function simulate(policies: RolePolicies, request: PermissionRequest): Tree {
  const read = [...policies.identity, policies.boundary].flatMap((it) =>
    it?.document ? contextKeysOf(it.document) : [],
  );
  const missing = [...new Set(read)].filter(
    (key) => !Object.hasOwn(request.context, key.toLowerCase()),
  );
  const context = { ...request.context, ...Object.fromEntries(missing.map((key) => [key, []])) };
  const { decision, decidedBy, boundary } = permissionOf(policies, { ...request, context });
  if (decision === 'unknown') {
    const names = decidedBy.map(({ id }) => id).join(', ');
    throw iamError(
      'InvalidInput',
      `The sandbox cannot tell whether ${names} allows ${request.action}.`,
    );
  }
  return {
    EvalActionName: request.action,
    EvalResourceName: request.resource,
    EvalDecision: DECISIONS[decision],
    MatchedStatements: decidedBy.map(({ id, type }) => ({
      SourcePolicyId: id,
      SourcePolicyType: type,
    })),
    MissingContextValues: decision === 'implicit-deny' ? missing : [],
    PermissionsBoundaryDecisionDetail: boundary && {
      AllowedByPermissionsBoundary: boundary === 'allow',
    },
  };
}
