import { hash, type X509Certificate } from 'node:crypto';
import { type Denied, denied, type UserInfo } from '../../verdict/verdict.js';
import { CREDENTIAL_ID } from '../extra.js';

/** The subject attribute that Kubernetes has defined for a user's UID. */
const UID_OID = '1.3.6.1.4.1.57683.2';

/** The user that a certificate names: the last CN, with each O as a group, in order. */
export function userOf(certificate: X509Certificate): UserInfo | Denied {
  // Decoded attribute by attribute. In the text form, `subject`, a value could pose as a field.
  const subject: object | undefined = certificate.toLegacyObject().subject;
  const attributes = new Map<string, string | string[]>(Object.entries(subject ?? {}));
  const valuesOf = (type: string): string[] => [attributes.get(type) ?? []].flat();

  const uids = valuesOf(UID_OID);
  if (uids.length > 1 || uids[0] === '') {
    return denied('certificate-unfit', 'the subject has more than one UID, or an empty one');
  }
  return {
    username: valuesOf('CN').at(-1) ?? '',
    uid: uids[0] ?? '',
    groups: valuesOf('O'),
    extra: { [CREDENTIAL_ID]: [`X509SHA256=${hash('sha256', certificate.raw)}`] },
  };
}
