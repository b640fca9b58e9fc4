// The device authorization grant (RFC 8628), for a browser that cannot reach this machine.
import { setTimeout as sleep } from 'node:timers/promises';
import { CreateTokenCommand, StartDeviceAuthorizationCommand } from '@aws-sdk/client-sso-oidc';
import { IamKubeError } from '../../core/error.js';
import { isRefusal } from '../client-config.js';
import { denied, NOT_APPROVED_IN_TIME, type SsoGrantFlow } from './grant.js';

const GRANT_TYPE = 'urn:ietf:params:oauth:grant-type:device_code';
const DEFAULT_INTERVAL_SECONDS = 5;
const DEFAULT_LIFE_SECONDS = 600;
const SLOW_DOWN_MS = 5000;
/** A person may be half way through the login, so a passing outage does not end it. */
const MAX_FAULTS_IN_A_ROW = 3;

export const deviceCodeGrant: SsoGrantFlow = async ({ oidc, client, startUrl, signal, prompt }) => {
  const started = await oidc.send(new StartDeviceAuthorizationCommand({ ...client, startUrl }));
  const { deviceCode, userCode, verificationUri, verificationUriComplete } = started;
  const url = verificationUriComplete ?? verificationUri;
  if (!deviceCode || !userCode || !url) throw new Error('the reply holds no device code');
  prompt({ url, userCode });

  const input = { ...client, grantType: GRANT_TYPE, deviceCode };
  const deadlineMs = Date.now() + (started.expiresIn || DEFAULT_LIFE_SECONDS) * 1000;
  let intervalMs = (started.interval || DEFAULT_INTERVAL_SECONDS) * 1000;
  let faults = 0;
  while (Date.now() < deadlineMs) {
    await sleep(intervalMs, undefined, { signal });
    try {
      return await oidc.send(new CreateTokenCommand(input));
    } catch (error) {
      const { name } = error as Error;
      if (name === 'ExpiredTokenException') break;
      if (name === 'AccessDeniedException') throw denied();
      if (name === 'SlowDownException') intervalMs += SLOW_DOWN_MS;
      else if (name === 'AuthorizationPendingException') faults = 0;
      else if (isRefusal(error) || ++faults >= MAX_FAULTS_IN_A_ROW) throw error;
    }
  }
  throw new IamKubeError('login-failed', NOT_APPROVED_IN_TIME);
};
