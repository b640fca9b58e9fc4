import type { Sources } from '../config/sources.js';
import type { Env } from '../core/env.js';
import type { Logger } from '../core/log.js';
import type { Authenticated, Refusal } from '../core/verdict.js';
import type { KubeClient } from '../kube/client.js';
import type { TokenAuthenticator } from './authenticator.js';

/** Each method is off until its option is given. Names follow kube-apiserver's flags. */
export interface ChainOptions {
  /** CAs that sign client certificates, in PEM. Reloaded when it changes. */
  clientCaFile?: string | undefined;
  /** Lines of `token,user,uid,"group,group"`. Reloaded when it changes. */
  tokenAuthFile?: string | undefined;
  serviceAccounts?: ServiceAccountOptions | undefined;
  /** Accepts bootstrap tokens. Needs `cluster`. */
  bootstrapTokens?: boolean | undefined;
  /** One OIDC issuer. Not together with `authenticationConfigFile`. */
  oidc?: OidcOptions | undefined;
  /** An AuthenticationConfiguration. Reloaded when it changes. */
  authenticationConfigFile?: string | undefined;
  /**
   * AWS IAM, or methods of your own, asked after OIDC and before the webhook. The chain never
   * caches their verdicts, and closes them when it is closed.
   */
  authenticators?: readonly TokenAuthenticator[] | undefined;
  webhook?: WebhookOptions | undefined;
  /** Asks the cluster's TokenReview API about tokens that nothing else accepts. Needs `cluster`. */
  clusterTokenReview?: boolean | undefined;
  /** Lets a request with no credential in as system:anonymous. Default: false. */
  anonymous?: boolean | undefined;

  /** The audiences that this service answers to. Default: the ServiceAccount issuers. */
  apiAudiences?: readonly string[] | undefined;
  /** Can refuse any accepted credential, cached or not. The caller closes it. */
  revocations?: RevocationCheck | undefined;
  /** For live checks, the cluster's keys and TokenReview. The caller closes it. */
  cluster?: KubeClient | undefined;

  /** How long an accepted token is not checked again; never past its expiry. Default: 10 s. */
  tokenCacheTtlMs?: number | undefined;
  /** How often key sets are fetched, and so how long a withdrawn key works. Default: 5 min. */
  jwksRefreshMs?: number | undefined;
  /**
   * How far a JWT's times may be off. Default: as in kube-apiserver, 60 s, but none for the expiry
   * of an OIDC token.
   */
  clockSkewMs?: number | undefined;

  /** Read for HTTPS_PROXY and NO_PROXY. Default: none. */
  env?: Env | undefined;
  /** Told of reloads and of failures in the background. Default: silent. */
  logger?: Logger | undefined;
  /** Follows the files, for a server that reports on them. The caller stops it. Default: its own. */
  sources?: Sources | undefined;
  /** Default: `Date.now`. */
  now?: (() => number) | undefined;
}

export interface ServiceAccountOptions {
  /** The issuers of bound tokens. */
  issuers: readonly string[];
  /** PEM files, reloaded when they change. Default: the keys that `cluster` publishes. */
  keyFiles?: readonly string[] | undefined;
  /**
   * Whether a legacy token's Secret and account must still exist. Default: true. As in
   * kube-apiserver, the objects behind a bound token are always checked.
   */
  lookup?: boolean | undefined;
}

export interface OidcOptions {
  issuerUrl: string;
  clientId: string;
  /** Reloaded when it changes. Default: Node's roots. */
  caFile?: string | undefined;
  /** Default: `sub`. */
  usernameClaim?: string | undefined;
  /** Default: the issuer and `#`, unless the claim is `email`. `-` means none. */
  usernamePrefix?: string | undefined;
  groupsClaim?: string | undefined;
  groupsPrefix?: string | undefined;
  /** Default: RS256 alone. */
  signingAlgs?: readonly string[] | undefined;
  requiredClaims?: Readonly<Record<string, string>> | undefined;
}

export interface WebhookOptions {
  /** A kubeconfig whose cluster is the webhook. */
  configFile: string;
  /** Default: v1beta1, as in kube-apiserver. */
  version?: 'v1' | 'v1beta1' | undefined;
  /** Default: 2 min. */
  cacheTtlMs?: number | undefined;
}

export interface RevocationCheck {
  /** Runs on every request. Returns the refusal if the credential is revoked. */
  check(verdict: Authenticated): Refusal | undefined;
}
