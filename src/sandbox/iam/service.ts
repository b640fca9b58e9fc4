// IAM's protocol: a form names the operation, and the reply is XML.
import { isJsonObject } from '../../core/json.js';
import type { Service } from '../api/service.js';
import { AwsError, sendError, sendResult } from '../sts/protocol.js';
import type { IamContext, IamOperations } from './operation.js';
import { POLICY_OPERATIONS } from './policies.js';
import { PROVIDER_OPERATIONS } from './providers.js';
import { ROLE_OPERATIONS } from './roles.js';
import { SIMULATION_OPERATIONS } from './simulation.js';
import { USER_OPERATIONS } from './users.js';

const VERSION = '2010-05-08';
const NAMESPACE = `https://iam.amazonaws.com/doc/${VERSION}/`;
/** As in `ContextEntries.member.1.ContextKeyValues.member.1`. */
const MAX_KEY_PARTS = 6;

export const OPERATIONS: IamOperations = {
  ...USER_OPERATIONS,
  ...ROLE_OPERATIONS,
  ...POLICY_OPERATIONS,
  ...PROVIDER_OPERATIONS,
  ...SIMULATION_OPERATIONS,
};

export const IAM_SERVICE: Service<IamContext> = {
  name: 'iam',
  sendError: (request, response, error) => sendError(request, response, error, NAMESPACE),
  route({ request, url, body }) {
    const parameters = new URLSearchParams(`${url.search}&${body}`);
    const { Action: action, Version, ...input } = membersOf(parameters);
    const Action = typeof action === 'string' ? action : '';
    const run = Version === VERSION && Object.hasOwn(OPERATIONS, Action) && OPERATIONS[Action];
    if (!run) {
      const message = `The sandbox has no operation ${Action} for version ${Version}`;
      throw new AwsError(400, 'InvalidAction', message);
    }
    return {
      operation: Action,
      input,
      perform(context) {
        const { account } = context.iam.account;
        if (context.caller.principal.account !== account) {
          const message = `The sandbox serves IAM for account ${account} only.`;
          throw new AwsError(403, 'AccessDenied', message);
        }
        const result = run(input, context);
        return (response) => sendResult(request, response, Action, result, NAMESPACE);
      },
    };
  },
};

/** Reads `Tags.member.1.Key=a` as `{ Tags: [{ Key: 'a' }] }`. */
function membersOf(parameters: URLSearchParams): Record<string, unknown> {
  const root: Record<string, unknown> = Object.create(null);
  for (const [key, value] of parameters) {
    const path = key.split('.', MAX_KEY_PARTS);
    const last = path.pop() ?? '';
    let parent = root;
    for (const part of path) {
      if (typeof parent[part] !== 'object') parent[part] = Object.create(null);
      parent = parent[part] as Record<string, unknown>;
    }
    parent[last] = value;
  }
  return JSON.parse(JSON.stringify(root), (key, value) =>
    key && isJsonObject(value) && isJsonObject(value.member) ? Object.values(value.member) : value,
  );
}
