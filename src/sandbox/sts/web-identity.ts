import { providerArnOf, webIdentityRequest } from '../../aws/trust-policy/web-identity.js';
import type { Tree } from './protocol.js';
import {
  type ActionContext,
  roleParameters,
  startRoleSession,
  trustingRole,
  validated,
} from './role-session.js';
import { verifyWebIdentityToken } from './web-identity-token.js';

export async function assumeRoleWithWebIdentity(context: ActionContext): Promise<Tree> {
  const { account, parameters, nowMs } = context;
  const { roleArn, sessionName } = roleParameters(parameters);
  // A token file that was written by hand ends in a newline, and SDKs send the file as it is.
  const token = validated(parameters, 'WebIdentityToken', /^.{4,20000}$/s).trim();
  const { issuer, ...claims } = await verifyWebIdentityToken(token, account.oidcProviders, nowMs);

  const providerArn = providerArnOf(account, issuer);
  const request = webIdentityRequest({ ...claims, providerArn, sessionName });
  const refusal = 'Not authorized to perform sts:AssumeRoleWithWebIdentity';
  const role = trustingRole(roleArn, request, refusal, context);
  return {
    ...startRoleSession(role, sessionName, role.maxSessionDuration, context),
    SubjectFromWebIdentityToken: claims.subject,
    Audience: claims.audience,
    Provider: providerArn,
  };
}
