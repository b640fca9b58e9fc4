// `iamkube/token`: issuing alone, for programs that care how long an import takes.
export type {
  CredentialProvider,
  RoleSettings,
  WebIdentitySettings,
} from '../aws/credentials/settings.js';
export type { AwsCredentials } from '../aws/identity.js';
export { IamKubeError } from '../verdict/error.js';
export type { IssuedToken } from './issue.js';
export {
  createTokenProvider,
  getToken,
  type TokenOptions,
  type TokenProvider,
} from './provider.js';
