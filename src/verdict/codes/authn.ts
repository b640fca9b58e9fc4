import type { CodeTable } from './table.js';

export const authnCodes = {
  'no-credential': {
    cause: 'The request has no client certificate and no bearer token, and may not be anonymous.',
    fix: 'Send `Authorization: Bearer TOKEN`, with one space. kubectl sends tokens only over https.',
  },
  'token-unrecognized': {
    cause: 'No configured method knows this kind of token, or its issuer.',
    fix: 'Run `iamkube explain token` with the same flags, and turn on the method that is missing.',
  },
  'bearer-too-long': {
    cause: 'The bearer token is over 32 KiB.',
    fix: 'Have the issuer put fewer groups or claims in it.',
  },
  'subprotocol-malformed': {
    cause: 'The token in Sec-WebSocket-Protocol is padded, repeated, or the only subprotocol.',
    fix: 'Send it once, as unpadded base64url, beside a real subprotocol.',
  },
  'username-empty': {
    cause: 'A method accepted the credential but gave no username.',
    fix: "Fill in the token file's user column, the username claim, or the webhook's reply.",
  },
  'audience-mismatch': {
    cause: 'The token was issued for another service.',
    fix: 'Request it for the right audience, or correct --api-audiences or --oidc-client-id.',
  },
  'issuer-unreachable': {
    cause: 'An OIDC issuer did not serve its discovery document, its keys or a distributed claim.',
    fix: 'Check the issuer, its CA, and HTTPS_PROXY. It is tried again by itself.',
  },
  'issuer-invalid': {
    cause:
      "An issuer's discovery document names another issuer, or it or the key set is malformed.",
    fix: 'Set the issuer URL to exactly the `issuer` of the document, trailing slash included.',
  },
  'cluster-unavailable': {
    cause: 'The API server, or its storage, did not answer a check that a decision depends on.',
    fix: 'Check the API server and etcd. If the message says 403, grant the verb that it names.',
  },
  'access-denied': {
    cause: 'A SubjectAccessReview said that the user may not do this.',
    fix: 'Bind a role that allows it. `kubectl auth can-i --as USER` tries the same question.',
  },
} as const satisfies CodeTable;
