// The caller usually chooses the session name, so what is filled in is never expanded again.
import type { AwsIdentity } from '../aws/identity.js';

export const PLACEHOLDERS = [
  'AccountID',
  'SessionName',
  'SessionNameRaw',
  'AccessKeyID',
  'EC2PrivateDNSName',
] as const;
export type Placeholder = (typeof PLACEHOLDERS)[number];

const KNOWN = new RegExp(`\\{\\{(${PLACEHOLDERS.join('|')})\\}\\}`);
const VALUES: Record<Placeholder, (identity: AwsIdentity, privateDnsName: string) => string> = {
  AccountID: ({ accountId }) => accountId,
  SessionName: ({ sessionName }) => sessionName.replaceAll('@', '-'),
  SessionNameRaw: ({ sessionName }) => sessionName,
  AccessKeyID: ({ accessKeyId }) => accessKeyId,
  EC2PrivateDNSName: (_, privateDnsName) => privateDnsName,
};

export function uses(template: string, name: Placeholder): boolean {
  return template.includes(`{{${name}}}`);
}

export function usesSessionName(template: string): boolean {
  return uses(template, 'SessionName') || uses(template, 'SessionNameRaw');
}

/** Fills a template in one pass. An unknown placeholder stays as it is, as on the Go server. */
export function expand(template: string, identity: AwsIdentity, privateDnsName: string): string {
  if (!template.includes('{{')) return template;
  // Splitting on a pattern with a group puts each placeholder's name at an odd index.
  const parts = template.split(KNOWN);
  let text = parts[0] ?? '';
  for (let index = 1; index < parts.length; index += 2) {
    text += VALUES[parts[index] as Placeholder](identity, privateDnsName) + parts[index + 1];
  }
  return text;
}
