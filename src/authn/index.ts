export type { ReasonCode } from '../core/codes.js';
export { IamKubeError } from '../core/error.js';
export type { Logger } from '../core/log.js';
export {
  type Abstained,
  type Authenticated,
  abstained,
  type CredentialFacts,
  type Denied,
  denied,
  describeReason,
  type Reason,
  type Refusal,
  type Unavailable,
  type UserInfo,
  unavailable,
  type Verdict,
} from '../core/verdict.js';
export { KubeClient } from '../kube/client.js';
export {
  type Access,
  type AccessDecision,
  type AccessReviewer,
  type AccessReviewOptions,
  createAccessReviewer,
} from './access-review.js';
export type { Decision, TokenAuthenticator, TokenContext } from './authenticator.js';
export { protocolsWithoutToken } from './bearer.js';
export {
  type Chain,
  createChain,
  type MethodVerdict,
} from './chain.js';
export {
  type AwsIamService,
  type AwsIamServiceOptions,
  createAwsIam,
} from './methods/aws-iam/service.js';
export type { AwsIamOverrides } from './methods/aws-iam/settings.js';
export {
  expressMiddleware,
  fastifyMiddleware,
  honoMiddleware,
  type MiddlewareOptions,
} from './middleware.js';
export type {
  ChainOptions,
  OidcOptions,
  RevocationCheck,
  ServiceAccountOptions,
  WebhookOptions,
} from './options.js';
export type { RequestContext, RequestDecision } from './request-authenticator.js';
export {
  type RevocationOptions,
  type Revocations,
  watchRevocations,
} from './revocation/revocations.js';
