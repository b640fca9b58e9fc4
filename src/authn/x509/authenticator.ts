// Trust: any certificate that the CAs in the file have signed for client use. Signatures are checked
// once per certificate; the dates, and which CAs are trusted, on every request.
import type { X509Certificate } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { parseCertificates } from '../../pki/pem.js';
import { messageOf } from '../../verdict/error.js';
import { printable } from '../../verdict/quote.js';
import { type Authenticated, type Denied, denied } from '../../verdict/verdict.js';
import { follow, type Setting } from '../setting.js';
import { signIn } from '../sign-in.js';
import { faultOf, findPaths, labelOf, type Path } from './paths.js';
import { MAX_PRESENTED_CERTIFICATES } from './peer.js';
import { userOf } from './subject.js';

const MAX_CACHED_CLIENTS = 4096;

type Presented = readonly X509Certificate[];
export type CertificateAuthenticator = (presented: Presented) => Authenticated | Denied;

/** One way to accept a certificate, and when it holds. */
interface Grant {
  readonly verdict: Authenticated;
  readonly periods: readonly { certificate: X509Certificate; from: number; until: number }[];
}
type Finding = readonly [Grant, ...Grant[]] | Denied;

export function certificateAuthenticator(path: string, setting: Setting): CertificateAuthenticator {
  const examiner = follow(
    [path],
    ([text = '']) => remembering(parseCertificates(text, path)),
    setting,
  );
  return (presented) => {
    const finding = examiner.current(presented);
    if ('kind' in finding) return finding;
    const now = setting.now();
    // A CA that has been renewed gives two paths, of which one may be out of date.
    const grant = finding.find((candidate) => !untimely(candidate, now)) ?? finding[0];
    return untimely(grant, now) ?? grant.verdict;
  };
}

/** What is remembered belongs to one version of the CA file, and goes with it. */
function remembering(trusted: Presented): (presented: Presented) => Finding {
  const byConnection = new WeakMap<Presented, Finding>();
  const byContent = new LRUCache<string, Finding>({ max: MAX_CACHED_CLIENTS });
  return (presented) => {
    let finding = byConnection.get(presented);
    if (finding) return finding;
    const key = presented.map(({ fingerprint256 }) => fingerprint256).join();
    finding = byContent.get(key) ?? examine(presented, trusted);
    if (!('kind' in finding)) byContent.set(key, finding);
    byConnection.set(presented, finding);
    return finding;
  };
}

function examine([leaf, ...intermediates]: Presented, trusted: Presented): Finding {
  if (!leaf || intermediates.length >= MAX_PRESENTED_CERTIFICATES) {
    return denied('certificate-unfit', `send 1 to ${MAX_PRESENTED_CERTIFICATES} certificates`);
  }
  try {
    const paths = findPaths(leaf, intermediates, trusted);
    const outcomes = paths.map((path) => grantFor(leaf, path));
    const [first, ...others] = outcomes.filter((outcome) => 'verdict' in outcome);
    if (first) return [first, ...others];
    const untrusted = `${labelOf(leaf)} does not lead to a trusted CA`;
    return outcomes.find((it) => 'kind' in it) ?? denied('certificate-untrusted', untrusted);
  } catch (error) {
    return denied(
      'certificate-unfit',
      `a certificate is malformed: ${printable(messageOf(error))}`,
    );
  }
}

function grantFor(leaf: X509Certificate, certificates: Path): Grant | Denied {
  const fault = faultOf(certificates);
  const user = fault ? denied('certificate-unfit', fault) : userOf(leaf);
  if ('kind' in user) return user;
  const periods = certificates.map((certificate) => ({
    certificate,
    from: Date.parse(certificate.validFrom),
    until: Date.parse(certificate.validTo),
  }));
  const expiresAtMs = Math.min(...periods.map(({ until }) => until));
  const credential = { certificates, issuedAtMs: periods[0]?.from, expiresAtMs };
  const verdict = signIn({ kind: 'authenticated', method: 'x509', user, credential });
  return verdict.kind === 'denied' ? verdict : { verdict, periods };
}

function untimely({ periods }: Grant, now: number): Denied | undefined {
  // Written so that a date that could not be read fails too.
  const certificate = periods.find(
    ({ from, until }) => !(from <= now && now <= until),
  )?.certificate;
  if (!certificate) return undefined;
  const period = `from ${certificate.validFrom} to ${certificate.validTo}`;
  return denied('certificate-out-of-date', `${labelOf(certificate)} is valid only ${period}`);
}
