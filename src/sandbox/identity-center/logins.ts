// What Identity Center remembers: its clients, the requests that wait for a person, and the logins.
import { randomBytes } from 'node:crypto';
import { LRUCache } from 'lru-cache';

/** The one user, whose name is also that of each role session. */
export const USER_NAME = 'sandbox';

/** Of each kind. The least used are forgotten, so that memory stays bounded. */
const MAX_RECORDS = 10_000;

/** Each may be changed at any time, and applies to what is issued afterwards. */
export interface Lifetimes {
  /** Default: an hour. */
  accessTokenSeconds: number;
  /** How long a login can be refreshed. Default: eight hours. */
  loginSeconds: number;
  /** How long a person has to approve a request. Default: ten minutes. */
  requestSeconds: number;
  /** How often a device may ask for its token. Default: 1. */
  pollSeconds: number;
}

export type Consent = 'allow' | 'deny';

export interface Client {
  readonly id: string;
  readonly secret: string;
  readonly name: string;
  readonly scopes: readonly string[];
  readonly grantTypes: readonly string[];
  readonly redirectUris: readonly string[];
  readonly expiresAtMs: number;
}

export interface LoginRequest {
  readonly client: Client;
  readonly expiresAtMs: number;
  decision?: Consent;
}

export interface CodeRequest extends LoginRequest {
  readonly redirectUri: string;
  readonly challenge: string;
  readonly state: string | undefined;
}

export interface DeviceRequest extends LoginRequest {
  nextPollMs: number;
}

export interface Login {
  readonly client: Client;
  endsAtMs: number;
}

/** Spelt out, since the published types cannot name a library that is bundled. */
interface Table<T> {
  get(key: string): T | undefined;
  set(key: string, value: T): void;
  delete(key: string): void;
  clear(): void;
}

const table = <T extends object>(): Table<T> => new LRUCache<string, T>({ max: MAX_RECORDS });

export function newSecret(): string {
  return randomBytes(32).toString('base64url');
}

export class Logins {
  readonly now: () => number;
  readonly lifetimes: Lifetimes = {
    accessTokenSeconds: 3600,
    loginSeconds: 8 * 3600,
    requestSeconds: 600,
    pollSeconds: 1,
  };
  readonly clients = table<Client>();
  /** By the user code of a device, or by the ID in the form of an authorization page. */
  readonly undecided = table<CodeRequest | DeviceRequest>();
  readonly authorizationCodes = table<CodeRequest>();
  readonly deviceCodes = table<DeviceRequest>();
  readonly accessTokens = table<{ login: Login; expiresAtMs: number }>();
  readonly refreshTokens = table<Login>();

  constructor(now: () => number) {
    this.now = now;
  }

  inSeconds(seconds: number): number {
    return this.now() + seconds * 1000;
  }

  /** The login that an access token stands for, while both last. */
  loginOf(accessToken: string): Login | undefined {
    const { login, expiresAtMs = 0 } = this.accessTokens.get(accessToken) ?? {};
    return login && this.now() < Math.min(expiresAtMs, login.endsAtMs) ? login : undefined;
  }

  endAll(): void {
    this.accessTokens.clear();
    this.refreshTokens.clear();
  }
}
