// The caller usually chooses the session name, so what is filled in is never expanded again.
import type { AwsIdentity } from '../aws/identity.js';

const VALUES = {
  AccountID: ({ accountId }) => accountId,
  SessionName: ({ sessionName }) => sessionName.replaceAll('@', '-'),
  SessionNameRaw: ({ sessionName }) => sessionName,
  AccessKeyID: ({ accessKeyId }) => accessKeyId,
  EC2PrivateDNSName: (_, privateDnsName) => privateDnsName,
} satisfies Record<string, (identity: AwsIdentity, privateDnsName: string) => string>;

type Placeholder = keyof typeof VALUES;
export const PLACEHOLDERS: readonly string[] = Object.keys(VALUES);
const KNOWN = new RegExp(`\\{\\{(${PLACEHOLDERS.join('|')})\\}\\}`, 'g');

export function uses(template: string, name: Placeholder): boolean {
  return template.includes(`{{${name}}}`);
}

export function usesSessionName(template: string): boolean {
  return uses(template, 'SessionName') || uses(template, 'SessionNameRaw');
}

/** Fills a template in one pass. An unknown placeholder stays as it is, as on the Go server. */
export function expand(template: string, identity: AwsIdentity, privateDnsName: string): string {
  return template.replace(KNOWN, (_, name: Placeholder) => VALUES[name](identity, privateDnsName));
}
