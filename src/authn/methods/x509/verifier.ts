// Trust: a verifier belongs to one version of the client CA file, and all that it remembers goes
// with it. Dates are checked on every request, and revocation is checked after this, on every request.
import type { X509Certificate } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { messageOf } from '../../../core/error.js';
import { printable } from '../../../core/quote.js';
import { type Authenticated, type Denied, denied, type Refusal } from '../../../core/verdict.js';
import { signIn } from '../../sign-in.js';
import { type CertificatePath, faultOf, findPaths, labelOf, withAncestors } from './paths.js';
import type { Peer } from './peer.js';
import { userOf } from './subject.js';

const MAX_SEEN_INTERMEDIATES = 64;
const MAX_SENT_INTERMEDIATES = 7;

/** A path that is good in all but its dates, and the verdict that it gives while they hold. */
interface VerifiedPath {
  readonly path: CertificatePath;
  readonly verdict: Authenticated;
}
/** A CA that has been renewed gives two paths, of which one may be out of date. */
type VerifiedPaths = readonly [VerifiedPath, ...VerifiedPath[]] | Refusal;

export class CertificateVerifier {
  readonly trusted: readonly X509Certificate[];
  /**
   * A connection's certificate cannot change, and verifying it takes milliseconds. Without this, one
   * HTTP/2 connection with no valid credential could keep the server's only thread busy.
   */
  readonly #byConnection = new WeakMap<Peer, VerifiedPaths>();
  /**
   * Node leaks the intermediates that it reads from a connection (see peer.ts), so those that have
   * led to a trusted CA are tried first. They are only candidates: each path is verified in full.
   */
  readonly #seen = new LRUCache<string, X509Certificate>({ max: MAX_SEEN_INTERMEDIATES });

  constructor(trusted: readonly X509Certificate[]) {
    this.trusted = trusted;
  }

  verify(peer: Peer, now: number): Authenticated | Refusal {
    const verification = this.#byConnection.get(peer) ?? this.#verifyPeer(peer, now);
    const verdict = verdictAt(verification, now);
    if (verdict.kind !== 'unavailable') this.#byConnection.set(peer, verification);
    return verdict;
  }

  #verifyPeer({ certificate, hasSentIssuers, intermediates }: Peer, now: number): VerifiedPaths {
    const seen = hasSentIssuers ? [...this.#seen.values()] : [];
    const first = verifyPaths(certificate, seen, this.trusted);
    const verdict = verdictAt(first, now);
    if (verdict.kind === 'authenticated') return first;
    const isUntrusted = verdict.reason.code === 'certificate-untrusted';
    // No intermediate could help a certificate that has itself expired.
    if (!isUntrusted && now > Date.parse(certificate.validTo)) return first;

    const sent = intermediates();
    if ('kind' in sent) return isUntrusted ? sent : first;
    if (sent.length > MAX_SENT_INTERMEDIATES) {
      const message = `the client sent over ${MAX_SENT_INTERMEDIATES} intermediates`;
      return denied('certificate-unfit', message);
    }
    if (sent.length === 0) return first;
    const second = verifyPaths(certificate, sent, this.trusted);
    for (const { path } of 'kind' in second ? [] : second) {
      for (const ca of path.slice(1, -1)) this.#seen.set(ca.fingerprint256, ca);
    }
    return second;
  }
}

function verdictAt(verification: VerifiedPaths, now: number): Authenticated | Refusal {
  if ('kind' in verification) return verification;
  const { path, verdict } = verification.find((it) => !outOfDate(it.path, now)) ?? verification[0];
  return outOfDate(path, now) ?? verdict;
}

function verifyPaths(
  leaf: X509Certificate,
  intermediates: readonly X509Certificate[],
  trusted: readonly X509Certificate[],
): VerifiedPaths {
  try {
    const paths = findPaths(leaf, intermediates, trusted);
    const outcomes = paths.map((path) => verifyPath(leaf, path, trusted));
    const [first, ...others] = outcomes.filter((outcome) => 'verdict' in outcome);
    if (first) return [first, ...others];
    const untrusted = `${labelOf(leaf)} does not lead to a trusted CA`;
    return outcomes.find((it) => 'kind' in it) ?? denied('certificate-untrusted', untrusted);
  } catch (error) {
    const message = `a certificate is malformed: ${printable(messageOf(error))}`;
    return denied('certificate-unfit', message);
  }
}

function verifyPath(
  leaf: X509Certificate,
  path: CertificatePath,
  trusted: readonly X509Certificate[],
): VerifiedPath | Denied {
  const fault = faultOf(path);
  const user = fault ? denied('certificate-unfit', fault) : userOf(leaf);
  if ('kind' in user) return user;
  const credential = {
    certificates: withAncestors(path, trusted),
    issuedAtMs: Date.parse(leaf.validFrom),
    expiresAtMs: Math.min(...path.map(({ validTo }) => Date.parse(validTo))),
  };
  const verdict = signIn({ kind: 'authenticated', method: 'x509', user, credential });
  return verdict.kind === 'denied' ? verdict : { path, verdict };
}

function outOfDate(path: CertificatePath, now: number): Denied | undefined {
  // The test is negated so that a date that could not be read fails too.
  const certificate = path.find(
    ({ validFrom, validTo }) => !(Date.parse(validFrom) <= now && now <= Date.parse(validTo)),
  );
  if (!certificate) return undefined;
  const period = `from ${certificate.validFrom} to ${certificate.validTo}`;
  return denied('certificate-out-of-date', `${labelOf(certificate)} is valid only ${period}`);
}
