export type {
  CredentialProvider,
  RoleSettings,
  WebIdentitySettings,
} from './aws/credentials/settings.js';
export type { AwsCredentials, AwsIdentity } from './aws/identity.js';
export {
  createIdentityMapper,
  type IdentityMapper,
  type IdentityMapperOptions,
  type RoleMapping,
  type UserMapping,
} from './mapping/identity-mapper.js';
export type { Mapped, PrivateDnsResolver } from './mapping/mapper.js';
export type { Entry, Finding } from './mapping/model.js';
export type { IssuedToken } from './token/issue.js';
export {
  createTokenProvider,
  getToken,
  type TokenOptions,
  type TokenProvider,
} from './token/provider.js';
export {
  createTokenVerifier,
  type TokenVerifier,
  type TokenVerifierOptions,
  type Verification,
  type Verified,
} from './token/verify.js';
export type { ReasonCode } from './verdict/codes.js';
export { IamKubeError } from './verdict/error.js';
export type { Denied, Reason, Unavailable, UserInfo, Verdict } from './verdict/verdict.js';
