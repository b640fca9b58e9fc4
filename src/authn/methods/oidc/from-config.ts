// Reads an AuthenticationConfiguration, and refuses what kube-apiserver 1.34 refuses.
import { decode } from '../../../config/schema.js';
import { type KeyPath, labelOf, parseYaml } from '../../../config/yaml/data.js';
import { messageOf } from '../../../core/error.js';
import { quote } from '../../../core/quote.js';
import { parseCertificates } from '../../../pki/pem.js';
import { compileMapping, compileRule, type Rule } from '../../cel/compile.js';
import { EXTRA_KEY } from '../../extra.js';
import { ALGORITHMS } from '../../jwt/algorithms.js';
import { configSchema, type IssuerEntry, type SourceEntry } from './config-schema.js';
import { type ClaimSource, type IssuerAddress, type IssuerRules, urlFault } from './rules.js';

export const MAX_CONFIG_BYTES = 1024 * 1024;

const RESERVED_EXTRA_KEY = /^([^/]*\.)?(k8s|kubernetes)\.io\//;

export interface AuthenticationConfig {
  readonly issuers: readonly IssuerRules[];
  /** No paths means every path. */
  readonly anonymous?: { readonly enabled: boolean; readonly paths: readonly string[] };
}

/** Throws an error that names the line of the key at `path`. */
type FailAt = (path: KeyPath, fault: string) => never;

const under =
  (fail: FailAt, ...prefix: KeyPath): FailAt =>
  (path, fault) =>
    fail([...prefix, ...path], fault);

export function parseAuthenticationConfig(
  text: string,
  source: string,
  serviceAccountIssuers: readonly string[],
): AuthenticationConfig {
  // kube-apiserver takes a file that begins with a brace for JSON, and does not try it as YAML.
  const file = parseYaml(text, source, {
    dialect: /^\s*\{/.test(text) ? 'json' : 'yaml.v2-strict',
  });
  const { jwt, anonymous } = decode(file, configSchema);
  const fail: FailAt = (path, fault) => {
    throw file.errorAt(path, labelOf(path) + fault);
  };

  const entries = jwt ?? [];
  for (const key of ['url', 'discoveryURL'] as const) {
    refuseRepeats(entries, ({ issuer }) => issuer[key], under(fail, 'jwt'));
  }
  if (anonymous?.conditions.length && !anonymous.enabled) {
    fail(['anonymous', 'conditions'], 'need enabled: true');
  }
  return {
    issuers: entries.map((entry, index) =>
      rulesOf(entry, serviceAccountIssuers, under(fail, 'jwt', index)),
    ),
    anonymous: anonymous
      ? {
          enabled: anonymous.enabled === true,
          paths: anonymous.conditions.map((it) => it?.path ?? ''),
        }
      : undefined,
  };
}

function rulesOf(entry: IssuerEntry, taken: readonly string[], fail: FailAt): IssuerRules {
  const address = addressOf(entry.issuer, taken, under(fail, 'issuer'));
  const claimRules = claimRulesOf(entry.claimValidationRules, under(fail, 'claimValidationRules'));
  const mappings = mappingsOf(entry.claimMappings, under(fail, 'claimMappings'));

  const uses = (claim: string) => (source: ClaimSource | Rule) =>
    'claimsUsed' in source && source.claimsUsed.has(claim);
  const mayVerify = [
    mappings.username,
    ...mappings.extra.map(([, expression]) => expression),
    ...claimRules.claimConditions.map(({ expression }) => expression),
  ];
  if (uses('email')(mappings.username) && !mayVerify.some(uses('email_verified'))) {
    const fault = 'uses claims.email, so it, an extra or a rule must use claims.email_verified';
    fail(['claimMappings', 'username', 'expression'], fault);
  }

  const failUser = under(fail, 'userValidationRules');
  refuseRepeats(entry.userValidationRules, ({ expression }) => expression, failUser);
  const userConditions = entry.userValidationRules.map(({ expression, message }, index) => ({
    expression: attempt(failUser, [index, 'expression'], () => compileRule(expression, 'user')),
    message: message || expression,
  }));
  const { audiences } = entry.issuer;
  return { address, audiences, algorithms: ALGORITHMS, ...claimRules, ...mappings, userConditions };
}

function addressOf(
  issuer: IssuerEntry['issuer'],
  taken: readonly string[],
  fail: FailAt,
): IssuerAddress {
  const { url, discoveryURL, certificateAuthority, audiences } = issuer;
  const fault = urlFault(url, taken);
  if (fault) fail(['url'], fault);
  const discoveryFault = discoveryURL && urlFault(discoveryURL, []);
  if (discoveryFault) fail(['discoveryURL'], discoveryFault);
  if (discoveryURL.replace(/\/+$/, '') === url.replace(/\/+$/, '')) {
    fail(['discoveryURL'], 'must differ from url');
  }
  refuseRepeats(audiences, (audience) => audience, under(fail, 'audiences'));
  if (audiences.length > 1 && issuer.audienceMatchPolicy !== 'MatchAny') {
    fail(['audiences'], 'more than one needs audienceMatchPolicy: MatchAny');
  }
  if (certificateAuthority) {
    attempt(fail, ['certificateAuthority'], () =>
      parseCertificates(certificateAuthority, 'its text'),
    );
  }
  return { url, discoveryUrl: discoveryURL || undefined, ca: certificateAuthority || undefined };
}

function claimRulesOf(
  rules: IssuerEntry['claimValidationRules'],
  fail: FailAt,
): Pick<IssuerRules, 'requiredClaims' | 'claimConditions'> {
  for (const key of ['claim', 'expression'] as const) refuseRepeats(rules, (it) => it[key], fail);
  const claimConditions = rules.flatMap(({ claim, requiredValue, expression, message }, index) => {
    if (!claim === !expression) fail([index], 'needs either claim or expression');
    if (claim && message) fail([index, 'message'], 'goes only with expression');
    if (expression && requiredValue) fail([index, 'requiredValue'], 'goes only with claim');
    if (claim) return [];
    const condition = attempt(fail, [index, 'expression'], () => compileRule(expression, 'claims'));
    return [{ expression: condition, message: message || expression }];
  });
  const byClaim = rules.filter(({ claim }) => claim);
  return { claimConditions, requiredClaims: byClaim.map((it) => [it.claim, it.requiredValue]) };
}

function mappingsOf(
  { username, groups, uid, extra }: IssuerEntry['claimMappings'],
  fail: FailAt,
): Pick<IssuerRules, 'username' | 'groups' | 'uid' | 'extra'> {
  refuseRepeats(extra, ({ key }) => key, under(fail, 'extra'));
  return {
    username:
      sourceOf(username, under(fail, 'username')) ??
      fail(['username'], 'needs either claim or expression'),
    groups: sourceOf(groups, under(fail, 'groups')),
    uid: sourceOf(uid && { ...uid, prefix: uid.claim ? '' : undefined }, under(fail, 'uid')),
    extra: extra.map(({ key, valueExpression }, index) => {
      const at = under(fail, 'extra', index);
      if (!EXTRA_KEY.test(key)) at(['key'], 'must be in lower case, and like example.com/name');
      if (RESERVED_EXTRA_KEY.test(key)) at(['key'], 'k8s.io and kubernetes.io are reserved');
      return [key, attempt(at, ['valueExpression'], () => compileMapping(valueExpression))];
    }),
  };
}

function sourceOf(entry: SourceEntry | null | undefined, fail: FailAt): ClaimSource | undefined {
  const { claim, prefix, expression } = entry ?? {};
  if (claim && expression) fail([], 'needs either claim or expression, not both');
  if (claim) return { claim, prefix: prefix ?? fail(['claim'], 'needs a prefix, which may be ""') };
  if (!expression) return undefined;
  if (typeof prefix === 'string') fail(['prefix'], 'goes only with claim');
  return attempt(fail, ['expression'], () => compileMapping(expression));
}

/** Reports what `read` throws as a fault of the key at `path`. */
function attempt<T>(fail: FailAt, path: KeyPath, read: () => T): T {
  try {
    return read();
  } catch (error) {
    return fail(path, messageOf(error));
  }
}

function refuseRepeats<T>(items: readonly T[], keyOf: (item: T) => string, fail: FailAt): void {
  const seen = new Set<string>();
  for (const [index, key] of items.map(keyOf).entries()) {
    if (key && seen.has(key)) fail([index], `repeats ${quote(key)}`);
    seen.add(key);
  }
}
