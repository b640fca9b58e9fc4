import type { CodeTable } from './table.js';

export const proxyCodes = {
  revoked: {
    cause: 'The credential is valid, but an entry of the revocation list matches it.',
    fix: 'Get a new credential, or remove the entry that the log line names.',
  },
  'certificate-revoked': {
    cause: 'The client certificate, or a CA above it, is on a CRL.',
    fix: 'Get a new certificate.',
  },
  'crl-expired': {
    cause: "The CRL of the certificate's CA is past its next update, so it may lack revocations.",
    fix: 'Publish a fresh CRL to the file named by --client-crl-file.',
  },
  'revocations-unavailable': {
    cause: 'The revocation ConfigMap has not been read yet, so no credential can be cleared.',
    fix: 'Create it with a valid list, and allow list and watch on it. The log gives the fault.',
  },
} as const satisfies CodeTable;
