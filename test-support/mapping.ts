import { parsePrincipal } from '../src/aws/arn.js';
import { loadMappings } from '../src/mapping/load.js';
import { mapIdentity } from '../src/mapping/mapper.js';

export const role = (name, account = '111122223333') => `arn:aws:iam::${account}:role/${name}`;
export const user = (name, account = '111122223333') => `arn:aws:iam::${account}:user/${name}`;
export const session = (name, sessionName = 'me', account = '111122223333') =>
  `arn:aws:sts::${account}:assumed-role/${name}/${sessionName}`;

export function identityOf(arn, userId = 'AROAEXAMPLE') {
  const { canonicalArn, account, sessionName } = parsePrincipal(arn);
  const rest = { accessKeyId: 'ASIAEXAMPLE', stsHost: 'sts.amazonaws.com' };
  return { arn, canonicalArn, accountId: account, sessionName, userId, ...rest };
}

/** `[username, ...groups]`, or the code of the refusal. */
export function brief(result) {
  return result.kind === 'mapped' ? [result.username, ...result.groups] : result.reason.code;
}

export function briefFindings(findings) {
  return findings.map(({ line, severity, code }) => `${line} ${severity} ${code}`);
}

/** One loaded backend, and what it makes of callers. */
export async function serve(first, { resolvePrivateDns, ...options } = {}) {
  const store = {
    load(mappings) {
      Object.assign(store, loadMappings(mappings, options, store.index && store));
      return { ...store, mappings };
    },
  };
  const report = store.load(first);
  const backend = () => ({ ...options, mode: report.mappings.mode, index: store.index });
  return {
    store,
    report,
    backend,
    findings: briefFindings(report.findings),
    who: async (arn, userId) =>
      brief(await mapIdentity(identityOf(arn, userId), [backend()], resolvePrivateDns)),
  };
}

/** An aws-auth manifest. The first line of the first value is line 8. */
export function manifestOf(data) {
  const values = Object.entries(data).map(
    ([key, text]) => `  ${key}: |\n${text.replace(/^(?=.)/gm, '    ')}`,
  );
  const head = 'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: aws-auth\n';
  return `${head}  namespace: kube-system\ndata:\n${values.join('')}`;
}
