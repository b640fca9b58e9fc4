// The calls of IAM that read users.
import { arnOf, type User } from '../sts/account.js';
import { AwsError, type Tree } from '../sts/protocol.js';
import type { Directory } from './directory.js';
import { type IamOperations, name, operation, page, paged, pathPrefix } from './operation.js';

export const USER_OPERATIONS: IamOperations = {
  GetUser: operation({ UserName: name.optional() }, ({ UserName }, { iam, caller }) => {
    if (UserName === undefined && caller.principal.type !== 'user') {
      const message = 'Must specify userName when calling with non-User credentials';
      throw new AwsError(400, 'ValidationError', message);
    }
    return { User: describeUser(iam.user(UserName ?? caller.principal.name), iam) };
  }),

  ListUsers: operation({ PathPrefix: pathPrefix, ...paged }, (input, context) => {
    const users = context.iam.account.users.filter((it) => it.path.startsWith(input.PathPrefix));
    return page('Users', users, { keyOf: (it) => it.name, describe: describeUser }, input, context);
  }),
};

function describeUser(user: User, iam: Directory): Tree {
  const Arn = arnOf(iam.account, 'user', user);
  return {
    Path: user.path,
    UserName: user.name,
    UserId: iam.idOf(Arn),
    Arn,
    CreateDate: iam.openedAt,
  };
}
