import { partitionOfRegion } from '../../aws/partitions.js';
import type { Env } from '../../core/env.js';
import { type Handler, pathOf } from '../../http/server/http.js';
import { type ApiCall, type ApiControls, apiHandler } from '../api/server.js';
import { listenOnLoopback } from '../loopback.js';
import { CallLog } from '../sts/call-log.js';
import type { Keyring } from '../sts/keyring.js';
import { decide, requestAuthorization } from './consent.js';
import { type Consent, type Lifetimes, Logins } from './logins.js';
import { oidcService } from './oidc.js';
import { pagesOf } from './pages.js';
import { type Assignment, portalService } from './portal.js';

/** Only a name, which nothing connects to. The AWS CLI insists on one of AWS's hosts. */
export const START_URL = 'https://iamkube-sandbox.awsapps.com/start';
const OIDC_PATHS = ['/client/register', '/device_authorization', '/token'];

export interface IdentityCenterOptions {
  /** That of the STS which is to accept the role sessions. */
  keyring: Keyring;
  now(): number;
  region: string;
  assignments: Assignment[];
  /** Delays, page sizes and faults. Denials do not apply, as these calls are not signed. */
  controls: ApiControls;
}

export interface IdentityCenter {
  /** Serves the OIDC service, its pages and the portal. */
  readonly url: string;
  readonly startUrl: string;
  readonly region: string;
  /** The variables that make AWS tools call it. */
  readonly env: Env;
  /** The latest calls, oldest first, without their secrets. */
  readonly calls: ApiCall[];
  /** The user's accounts and roles. A test may change them. */
  assignments: Assignment[];
  readonly lifetimes: Lifetimes;
  /** Answers a login as a person would. It takes the URL that the login printed, or its user code. */
  approve(urlOrUserCode: string, decision?: Consent): Promise<void>;
  /** Ends every login, as an administrator can. Role sessions live on. */
  endSessions(): void;
  close(): Promise<void>;
}

/** Starts an IAM Identity Center on loopback, with one user. */
export async function serveIdentityCenter(options: IdentityCenterOptions): Promise<IdentityCenter> {
  const { keyring, region, controls } = options;
  const logins = new Logins(options.now);
  const log = new CallLog<ApiCall>();
  const pages = pagesOf(logins);
  const oidc = oidcService(logins, START_URL, () => center.url);
  const portal = portalService({
    logins,
    keyring,
    partition: partitionOfRegion(region)?.id ?? 'aws',
    assignments: () => center.assignments,
    pageSize: () => controls.pageSize,
  });
  const serviceOf = (path: string) => (OIDC_PATHS.includes(path) ? oidc : portal);
  // These calls are not signed. Each operation checks its own client secret or access token.
  const api = apiHandler<string>(controls, log, serviceOf, async ({ request }) => ({
    callerArn: '',
    contextFor: () => `${request.headers['x-amz-sso_bearer_token'] ?? ''}`,
  }));
  const handler: Handler = (request, response) =>
    (pages[`${request.method} ${pathOf(request)}`] ?? api)(request, response);

  async function approve(urlOrUserCode: string, decision: Consent = 'allow'): Promise<void> {
    const query = URL.parse(urlOrUserCode)?.searchParams;
    const id = query
      ? (query.get('user_code') ?? requestAuthorization(logins, query))
      : urlOrUserCode;
    const callback = decide(logins, id, decision);
    if (callback) await (await fetch(callback, { redirect: 'manual' })).arrayBuffer();
  }

  const listener = await listenOnLoopback(handler);
  const center: IdentityCenter = {
    url: listener.url,
    startUrl: START_URL,
    region,
    env: { AWS_ENDPOINT_URL_SSO: listener.url, AWS_ENDPOINT_URL_SSO_OIDC: listener.url },
    calls: log.calls,
    assignments: options.assignments,
    lifetimes: logins.lifetimes,
    approve,
    endSessions: () => logins.endAll(),
    close: () => listener.close(0),
  };
  return center;
}
