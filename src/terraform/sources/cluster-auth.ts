import type { Source } from '../plugin/service.js';
import type { Session } from '../session.js';
import { clusterArguments, clusterOf, idAttribute } from './arguments.js';

/** Both a data source, whose token Terraform stores, and an ephemeral resource. */
export const clusterAuth: Source<Session> = {
  description: 'A token for a cluster, which lasts 15 minutes at most.',
  attributes: {
    ...clusterArguments,
    ...idAttribute,
    token: { type: 'string', description: 'The bearer token.', use: 'computed', sensitive: true },
    expiration: {
      type: 'string',
      description: 'When to stop using the token, in RFC 3339.',
      use: 'computed',
    },
  },
  async read(config, session) {
    const { name, region } = clusterOf(config, session);
    const { token, expiration } = await session.issueToken(name, region);
    return { id: name, region, token, expiration: expiration.toISOString().replace(/\.\d+/, '') };
  },
};
