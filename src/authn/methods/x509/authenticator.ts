// Trust: any certificate that the CAs in the file have signed for client use. A broken file keeps
// only the CAs that it still holds, and each version of the file verifies every client anew.
import type { Authenticated, Refusal } from '../../../core/verdict.js';
import { parseCertificates, retainCertificates } from '../../../pki/pem.js';
import { followGrants, type Runtime } from '../../runtime.js';
import type { Peer } from './peer.js';
import { CertificateVerifier } from './verifier.js';

export interface CertificateAuthenticator {
  authenticate(peer: Peer): Authenticated | Refusal;
  /** Calls `use` with the CAs in PEM, now and after each reload. */
  followCas(use: (ca: string) => void): void;
}

export function certificateAuthenticator(path: string, runtime: Runtime): CertificateAuthenticator {
  const listeners: ((ca: string) => void)[] = [];
  const verifier = followGrants<CertificateVerifier>('client-ca-file', path, runtime, {
    parse: (text) => new CertificateVerifier(parseCertificates(text, path, runtime.warnOfPemBlock)),
    whileBroken: ({ trusted }, text) => new CertificateVerifier(retainCertificates(trusted, text)),
    onChange({ trusted }) {
      for (const use of listeners) use(trusted.join(''));
    },
  });
  return {
    authenticate: (peer) => verifier.current.verify(peer, runtime.now()),
    followCas(use) {
      use(verifier.current.trusted.join(''));
      listeners.push(use);
    },
  };
}
