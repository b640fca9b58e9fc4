// What the two ways of logging in have in common.
import type { CreateTokenResponse, SSOOIDCClient } from '@aws-sdk/client-sso-oidc';
import { IamKubeError } from '../../core/error.js';

/** What a person has to open. With a device code, the page shows `userCode` for them to compare. */
export interface LoginPrompt {
  readonly url: string;
  readonly userCode?: string;
}

export interface GrantContext {
  readonly oidc: SSOOIDCClient;
  readonly client: { readonly clientId: string; readonly clientSecret: string };
  readonly startUrl: string;
  readonly scopes: readonly string[];
  readonly signal: AbortSignal;
  prompt(prompt: LoginPrompt): void;
}

export type SsoGrantFlow = (context: GrantContext) => Promise<CreateTokenResponse>;

export const NOT_APPROVED_IN_TIME = 'the login was not approved in time; try again';

export function denied(): IamKubeError {
  return new IamKubeError('login-failed', 'the login was denied in the browser');
}
