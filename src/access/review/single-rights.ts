// The steps that one grant allows by itself.
import { MASTERS } from '../../kube/names.js';
import { AWS_AUTH } from '../../mapping/formats/aws-auth.js';
import { covers } from '../model/evaluator.js';
import type { Grant } from '../model/grants.js';
import type { AccessPicture } from '../model/picture.js';
import { type ClusterGraph, describeHeld } from './cluster-graph.js';
import { type Certainty, leads, type Node } from './graph.js';
import { isFor, type Power, type Powers } from './powers.js';
import { type TargetKind, type Targets, unclearScope } from './targets.js';

export function addSingleRights(cluster: ClusterGraph, targets: Targets, grant: Grant): void {
  const from = cluster.grants.get(grant) as Node;
  const { namespace: scope } = grant;
  const held = describeHeld(grant);
  const masters = cluster.subject('Group', MASTERS);

  if (grant.kind === 'node') {
    const text = `${held}: create the tokens of a pod, if it runs on that node`;
    leads(from, targets.onNodes(), text, 'conditional');
    return;
  }
  // Undefined where AWS does not document the scope.
  const reachesAwsAuth = covers(scope, AWS_AUTH.namespace);
  if (!grant.rules) {
    const mayBeAdmin =
      scope === undefined || (reachesAwsAuth !== false && goesByAwsAuth(cluster.picture));
    const worst = mayBeAdmin ? masters : targets.in('new-pod', scope);
    leads(from, worst, `${held}, whose rules are unknown`, 'unknown');
    return;
  }

  const powers = cluster.powersOf(grant);
  const step = (text: string, to: Node, certainty?: Certainty): void =>
    leads(from, to, `${held}: ${text}`, certainty);
  const within = (power: Power | undefined, kind: TargetKind): void =>
    power && step(power.text, targets.in(kind, scope, power.names));

  const { makePods, readSecrets, createSecrets } = powers;
  // Whoever may change one workload may give it any account of its namespace.
  if (makePods) step(describeNamed(makePods), targets.in('new-pod', scope));
  within(powers.mintTokens, 'token');
  within(powers.enterPods, 'running-pod');
  within(powers.impersonateAccounts, 'impersonated');
  within(readSecrets, 'stored-token');
  if (createSecrets && readSecrets) {
    const text = `create a token Secret, and ${readSecrets.text}`;
    step(text, targets.in('new-stored-token', scope));
  }
  const write = reachesAwsAuth !== false && awsAuthWrite(cluster.picture, powers);
  if (write) {
    const text = `${write} the ConfigMap kube-system/aws-auth`;
    if (reachesAwsAuth) step(text, masters);
    else step(`${text}, but ${unclearScope(scope)}`, masters, 'unknown');
  }
  if (scope !== undefined) return;

  // The rest are rights over what belongs to no namespace.
  const { everything, proxyNodes, impersonateUsers, writeIdentityMappings, writeWebhooks } = powers;
  if (everything && !everything.names && grant.kind !== MASTERS) step('impersonate', masters);
  if (proxyNodes) step(proxyNodes.text, targets.onNodes(proxyNodes.names));
  if (impersonateUsers) step(impersonateUsers.text, targets.users(impersonateUsers.names));
  if (writeIdentityMappings && cluster.picture.mappings.some(({ mode }) => mode === 'CRD')) {
    step(describeNamed(writeIdentityMappings), masters);
  }
  if (writeWebhooks) {
    const text = `${describeNamed(writeWebhooks)}, and rewrite a pod if one is created`;
    step(text, targets.in('new-pod', undefined), 'conditional');
  }
}

function hasAwsAuth({ awsAuth, mappings }: AccessPicture): boolean {
  return !!awsAuth || mappings.some(({ mode }) => mode === 'EKSConfigMap');
}

/** Off EKS, only a ConfigMap that exists is a sign that the authenticator reads it. */
function goesByAwsAuth(picture: AccessPicture): boolean {
  const { authenticationMode, arn } = picture.cluster;
  return authenticationMode !== 'API' && (arn !== undefined || hasAwsAuth(picture));
}

/** The verbs by which these powers give aws-auth any content. */
function awsAuthWrite(picture: AccessPicture, powers: Powers): string | undefined {
  const { createConfigMaps, changeConfigMaps, deleteConfigMaps } = powers;
  if (!goesByAwsAuth(picture)) return undefined;
  if (createConfigMaps && !hasAwsAuth(picture)) return createConfigMaps.verb;
  if (isFor(changeConfigMaps, AWS_AUTH.name)) return changeConfigMaps.verb;
  const canReplace = createConfigMaps && isFor(deleteConfigMaps, AWS_AUTH.name);
  return canReplace ? 'delete and create' : undefined;
}

function describeNamed({ text, names }: Power): string {
  return names ? `${text} named ${names[0]}` : text;
}
