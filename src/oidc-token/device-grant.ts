// The device authorization grant (RFC 8628), for a browser that cannot reach this machine.
import * as client from 'openid-client';
import { IamKubeError } from '../core/error.js';
import { withDeadline } from '../http/browser/deadline.js';
import { hasCode } from './faults.js';
import type { OidcGrantFlow } from './grant.js';

/** A person may be half way through the login, so a passing outage does not end it. */
const MAX_FAULTS = 5;
const MAX_LIFE_SECONDS = 3600;

export const deviceGrant: OidcGrantFlow = async (issuer, person, signal) => {
  const { issuerUrl, scopes } = issuer.settings;
  if (!issuer.metadata.device_authorization_endpoint) {
    const message = `${issuerUrl} offers no device codes; use --grant-type=authcode`;
    throw new IamKubeError('login-client-refused', message);
  }
  const started = await issuer.call((config) =>
    client.initiateDeviceAuthorization(config, { scope: scopes.join(' ') }),
  );
  const url = started.verification_uri_complete ?? started.verification_uri;
  person.show({ url, userCode: started.user_code });

  const lifeMs = Math.min(started.expires_in, MAX_LIFE_SECONDS) * 1000;
  return withDeadline(lifeMs, signal, async (signal) => {
    for (let faults = 1; ; faults++) {
      try {
        return await issuer.call(
          (config) => client.pollDeviceAuthorizationGrant(config, started, undefined, { signal }),
          { secret: started.device_code },
        );
      } catch (error) {
        if (faults === MAX_FAULTS || !hasCode(error, 'login-issuer-unreachable')) throw error;
      }
    }
  });
};
