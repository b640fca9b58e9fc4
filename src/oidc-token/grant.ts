// What the ways of logging in have in common.
import type { LoginPrompt } from '../aws/sso/grant.js';
import type { Issuer, TokenReply } from './issuer.js';

/** How a login reaches the person. */
export interface Person {
  show(prompt: LoginPrompt): void;
  /** Asks for the code that the issuer's page shows. */
  readCode(signal: AbortSignal): Promise<string>;
}

export type OidcGrantFlow = (
  issuer: Issuer,
  person: Person,
  signal: AbortSignal,
) => Promise<TokenReply>;
