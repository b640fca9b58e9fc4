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

const KNOWN = new RegExp(`\\{\\{(${PLACEHOLDERS.join('|')})\\}\\}`, 'g');

export function uses(template: string, name: Placeholder): boolean {
  return template.includes(`{{${name}}}`);
}

export function usesSessionName(template: string): boolean {
  return uses(template, 'SessionName') || uses(template, 'SessionNameRaw');
}

/** Fills a template in one pass. An unknown placeholder stays as it is, as on the Go server. */
export function expand(template: string, identity: AwsIdentity, privateDnsName: string): string {
  if (!template.includes('{{')) return template;
  const values: Record<Placeholder, string> = {
    AccountID: identity.accountId,
    SessionName: identity.sessionName.replaceAll('@', '-'),
    SessionNameRaw: identity.sessionName,
    AccessKeyID: identity.accessKeyId,
    EC2PrivateDNSName: privateDnsName,
  };
  return template.replace(KNOWN, (_, name: Placeholder) => values[name]);
}
