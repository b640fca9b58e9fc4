export type { AwsCredentials, AwsIdentity } from './aws/identity.js';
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
