import type { JsonObject } from '../core/json.js';

/** Begins the `extra` keys that Kubernetes itself sets. */
export const EXTRA_PREFIX = 'authentication.kubernetes.io/';
export const CREDENTIAL_ID = `${EXTRA_PREFIX}credential-id`;

export const DNS_LABEL = '[a-z0-9](?:[-a-z0-9]*[a-z0-9])?';
export const DNS_SUBDOMAIN = `${DNS_LABEL}(?:\\.${DNS_LABEL})*`;
/** What kube-apiserver requires of the `extra` keys that it checks: lower case, under a domain. */
export const EXTRA_KEY = new RegExp(
  `^(?=[^/]{1,253}/)${DNS_SUBDOMAIN}/[a-z0-9/._~%!$&'()*+,;=:-]+$`,
);

/** The `extra` that every JWT with an ID starts from. */
export function jwtExtra({ jti }: JsonObject): Record<string, string[]> {
  return jti && typeof jti === 'string' ? { [CREDENTIAL_ID]: [`JTI=${jti}`] } : {};
}
