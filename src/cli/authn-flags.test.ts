import { Command } from 'commander';
import { expect, test } from 'vitest';
import { addAuthnFlags, addTokenFlags, chainOptionsFrom, hasTokenMethod } from './authn-flags.js';

function optionsOf(line, add = addAuthnFlags) {
  const command = add(new Command().exitOverride().configureOutput({ writeErr() {} }));
  return chainOptionsFrom(
    command.parse(line.split(/\s+/).filter(Boolean), { from: 'user' }).opts(),
  );
}

test('no flag turns nothing on', () => {
  expect(optionsOf('')).toEqual({});
  expect(hasTokenMethod(optionsOf('--client-ca-file ca --anonymous-auth'))).toBe(false);
});

test("kube-apiserver's flags become the chain's options", () => {
  const options = optionsOf(`
    --anonymous-auth=false --api-audiences=a,b --api-audiences c
    --service-account-issuer=i1 --service-account-issuer=i2 --service-account-key-file=k
    --service-account-lookup=false --service-account-signing-key-file=ignored
    --oidc-issuer-url=u --oidc-client-id=c --oidc-username-prefix=- --oidc-signing-algs=RS256,ES256
    --oidc-required-claim=a=1,2 --oidc-required-claim b=x=y
    --authentication-token-webhook-config-file=w --authentication-token-webhook-version=v1
    --authentication-token-webhook-cache-ttl=0 --cluster-token-review
    --token-cache-ttl=1s --jwks-refresh-interval=1m30s --clock-skew=5s`);
  expect(options).toEqual({
    anonymous: false,
    apiAudiences: ['a', 'b', 'c'],
    serviceAccounts: { issuers: ['i1', 'i2'], keyFiles: ['k'], lookup: false },
    oidc: {
      issuerUrl: 'u',
      clientId: 'c',
      usernamePrefix: '-',
      signingAlgs: ['RS256', 'ES256'],
      requiredClaims: { a: '1,2', b: 'x=y' },
    },
    webhook: { configFile: 'w', version: 'v1', cacheTtlMs: 0 },
    clusterTokenReview: true,
    tokenCacheTtlMs: 1000,
    jwksRefreshMs: 90_000,
    clockSkewMs: 5000,
  });
});

test.each([
  ['--oidc-groups-claim=g', 'needs both --oidc-issuer-url and --oidc-client-id'],
  ['--oidc-required-claim=hd', 'Expected claim=value'],
  ['--authentication-token-webhook-version=v2', 'v1, v1beta1'],
  ['--requestheader-client-ca-file=ca', 'unknown option'],
])('refuses %s', (line, message) => {
  expect(() => optionsOf(line)).toThrow(message);
});

test('a command that sees only tokens has no flag for anonymous access', () => {
  expect(() => optionsOf('--anonymous-auth', addTokenFlags)).toThrow('unknown option');
});
