// Checks each link between a pod and its role, from the annotation to the trust policy. A fault stops only the
// checks that depend on it, so that one run names them all.
import { parsePrincipal } from '../../../../aws/arn.js';
import type { TrustPolicy } from '../../../../aws/trust-policy/parse.js';
import { providerArnOf, thumbprintOf } from '../../../../aws/trust-policy/web-identity.js';
import { abridged, quote } from '../../../../core/quote.js';
import { annotationNames } from '../../../../workload/irsa/annotations.js';
import { checkIssuer } from '../../../../workload/irsa/discovery/documents.js';
import { failed, ok, optional, type Step, unchecked, warning } from '../../step.js';
import { attempt, type ClusterEvidence, type Question } from '../evidence.js';
import { checkPermissions } from '../permissions.js';
import { checkPods } from '../pods.js';
import type { IrsaIdentity } from './annotation.js';
import { annotateFix, associateFix } from './fixes.js';
import { irsaFault } from './pods.js';
import { trustSteps } from './trust.js';

export async function* explainIrsa(
  question: Question,
  identity: IrsaIdentity | undefined,
): AsyncGenerator<Step> {
  const { account, cluster } = question;
  const issuer = yield* attempt('issuer', findIssuer(question));
  if (issuer) yield* attempt('keys', checkKeys(issuer, cluster));

  const principal = identity && parsePrincipal(identity.roleArn);
  if (!identity || principal?.type !== 'role') {
    yield unchecked('role', "the provider, the trust policy and the pods need a role's ARN");
    return;
  }
  const { roleArn, audience } = identity;
  const providerArn = issuer && providerArnOf(principal, issuer);
  if (providerArn)
    yield* attempt('provider', checkProvider(providerArn, { issuer, audience }, question));
  const trust = yield* attempt('role', findRole(roleArn, question));
  if (trust && providerArn) yield* trustSteps(trust, { ...account, providerArn, audience });
  else yield unchecked('trust', `needs the ${trust ? 'issuer' : 'role'}`);
  yield* attempt(
    'pods',
    checkPods(question, (pod, container) => irsaFault(pod, container, identity)),
  );
  if (trust)
    yield* checkPermissions(question, { roleArn, iam: question.iam, aws: question.fixTarget.aws });
}

async function* findIssuer(question: Question): AsyncGenerator<Step, string> {
  const issuer = question.issuer ?? (await question.cluster.issuer());
  checkIssuer(issuer);
  yield ok('issuer', issuer);
  return issuer;
}

async function* checkKeys(issuer: string, cluster: ClusterEvidence): AsyncGenerator<Step> {
  const published = await cluster.publishedKeyIds(issuer);
  const own = await cluster.keyIds();
  const missing = own.filter((kid) => !published.includes(kid));
  if (missing.length === 0) {
    yield ok(
      'keys',
      `the issuer publishes the cluster's ${own.length === 1 ? 'key' : `${own.length} keys`}`,
    );
    return;
  }
  // The cluster does not say which of its keys signs, so this is a certain fault only if all are missing.
  const message = `the issuer does not publish ${missing.length} of the cluster's ${own.length} keys: ${abridged(missing)}`;
  const report = missing.length === own.length ? failed : warning;
  yield report('keys', { code: 'issuer-key-unpublished', message });
}

async function* checkProvider(
  arn: string,
  { issuer, audience }: { issuer: string; audience: string },
  { iam, issuerCa, fixTarget }: Question,
): AsyncGenerator<Step> {
  const thumbprints = issuerCa?.map(thumbprintOf);
  const fix = associateFix(fixTarget, { issuer, audience, thumbprint: thumbprints });
  const provider = await iam.provider(arn);
  if (!provider) {
    const others = await iam.providersInAccountOf(arn).catch(() => []);
    const names = others.map((other) => quote(other.slice(other.indexOf('/') + 1)));
    const message = `there is no ${arn}${names.length > 0 ? `; IAM has ${abridged(names)}` : ''}`;
    yield failed('provider', { code: 'oidc-provider-missing', message }, fix);
    return;
  }
  yield ok('provider', arn);

  const accepted = abridged(provider.clientIds.map((id) => quote(id))) || 'none';
  const message = `tokens are for ${quote(audience)}; the provider accepts ${accepted}`;
  yield provider.clientIds.includes(audience)
    ? ok('audience', message)
    : failed('audience', { code: 'oidc-audience-missing', message }, fix);

  if (thumbprints && !provider.thumbprints.some((it) => thumbprints.includes(it.toLowerCase()))) {
    const message = `the provider has no thumbprint of the issuer's CA (${abridged(thumbprints)})`;
    yield warning('thumbprint', { code: 'oidc-thumbprint-missing', message }, fix);
  }
}

async function* findRole(
  arn: string,
  { iam, account, annotationPrefix, fixTarget }: Question,
): AsyncGenerator<Step, TrustPolicy | undefined> {
  const role = await iam.role(arn);
  if (!role) {
    yield failed('role', { code: 'role-missing', message: `there is no ${arn}` });
  } else if (role.arn === undefined) {
    yield optional(unchecked('role', `the file does not show that its policy is that of ${arn}`));
  } else if (role.arn !== arn) {
    const message = `pods ask for ${arn}, and the role's ARN is ${quote(role.arn)}`;
    const fix = annotateFix(
      fixTarget,
      account,
      annotationNames(annotationPrefix).roleArn,
      role.arn,
    );
    yield failed('role', { code: 'role-arn-mismatch', message }, fix);
  } else {
    yield ok('role', arn);
  }
  return role?.trust;
}
