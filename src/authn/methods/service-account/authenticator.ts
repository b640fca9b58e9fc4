// Trust: the cluster's signing keys, and the API server on which objects exist. Nothing is looked up for
// a token until its signature has passed.

import { abstained, denied } from '../../../core/verdict.js';
import type { KubeClient } from '../../../kube/client.js';
import { parseJwks } from '../../../pki/issuer.js';
import { parseServiceAccountKeys, retainKeys, type SigningKey } from '../../../pki/signing-keys.js';
import type { TokenAuthenticator } from '../../authenticator.js';
import { ALGORITHMS } from '../../jwt/algorithms.js';
import { factsOf, parseJwt, stringsOf } from '../../jwt/parse.js';
import { RemoteKeys } from '../../jwt/remote-keys.js';
import { type KeySource, verifySignature } from '../../jwt/signature.js';
import { callLimiter } from '../../limits.js';
import { CLUSTER_TIMEOUT_MS, clusterDown, createLookup, type Lookup } from '../../lookup.js';
import type { ServiceAccountOptions } from '../../options.js';
import { followGrants, type Runtime } from '../../runtime.js';
import { checkAudiences } from '../../wrappers/audiences.js';
import { boundUser } from './bound.js';
import { useRecorder } from './last-used.js';
import { LEGACY_ISSUER, legacyUser } from './legacy.js';

const name = 'service-account';
const JWKS_PATH = '/openid/v1/jwks';

export function serviceAccountAuthenticator(
  options: ServiceAccountOptions,
  cluster: KubeClient,
  runtime: Runtime,
): TokenAuthenticator {
  const { issuers, keyFiles = [] } = options;
  const keys = keyFiles.length > 0 ? fileKeys(keyFiles, runtime) : clusterKeys(cluster, runtime);
  const read = createLookup(cluster);
  const limit = callLimiter();
  const lookup: Lookup = (path, part) => limit.run(() => read(path, part));
  const recordUse = useRecorder(cluster, runtime);
  return {
    name,
    async authenticateToken(token, context) {
      const jwt = parseJwt(token);
      const legacy = jwt?.issuer === LEGACY_ISSUER;
      if (!jwt || !(legacy || issuers.includes(jwt.issuer))) return abstained;
      const refusal = await verifySignature(jwt, keys, ALGORITHMS);
      if (refusal) return refusal;

      const stated = stringsOf(jwt.claims.aud);
      if (!stated) return denied('jwt-malformed', 'aud is not a string or a list of strings');
      const goodFor = stated.length > 0 ? stated : runtime.apiAudiences;
      const audiences = checkAudiences(goodFor, context?.audiences ?? runtime.apiAudiences);
      if ('kind' in audiences) return audiences;

      const user = legacy
        ? await legacyUser(jwt, options.lookup === false ? undefined : lookup, recordUse)
        : await boundUser(jwt, lookup, runtime);
      if ('kind' in user) return user;
      return { kind: 'authenticated', method: name, user, audiences, credential: factsOf(jwt) };
    },
  };
}

function fileKeys(paths: readonly string[], runtime: Runtime): KeySource {
  const files = paths.map((path) =>
    followGrants<SigningKey[]>('service-account-key-file', path, runtime, {
      parse: (text) => parseServiceAccountKeys(text, path, runtime.warnOfPemBlock),
      whileBroken: retainKeys,
    }),
  );
  return {
    get keys() {
      return files.flatMap(({ current }) => current);
    },
  };
}

function clusterKeys(cluster: KubeClient, runtime: Runtime): KeySource {
  const options = {
    headers: { accept: 'application/jwk-set+json' },
    timeoutMs: CLUSTER_TIMEOUT_MS,
  };
  const load = (): Promise<SigningKey[]> =>
    cluster
      .call<Record<string, unknown>>('GET', JWKS_PATH, options)
      .then((document) => parseJwks(document, JWKS_PATH), clusterDown);
  const keys = new RemoteKeys(cluster.connection.server.origin, load, runtime);
  runtime.onClose(() => keys.stop());
  return keys;
}
