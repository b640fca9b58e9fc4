import { expect, test } from 'vitest';
import { execCommand } from './exec-command.js';
import { UNKNOWN, validate } from './plugin/schema.js';
import { settingsBlock, settingsOf } from './settings.js';

const role_arn = 'arn:aws:iam::111122223333:role/admin';
const role = (more) => ({ assume_role: [{ role_arn, ...more }] });

test.each([
  [{ secret_key: 's' }, 'access_key', 'is needed with secret_key or token'],
  [{ token: 't' }, 'access_key', 'is needed with secret_key or token'],
  [{ access_key: 'id', secret_key: 'hidden\n' }, 'secret_key', 'no space or line break'],
  [{ access_key: ' hidden', secret_key: 's' }, 'access_key', 'no space or line break'],
  [{ access_key: 'id', secret_key: 's', token: 'hidden\r' }, 'token', 'no space or line break'],
  [{ shared_config_files: ['a', null] }, 'shared_config_files', 'must not hold null'],
  [{ endpoints: [{ sts: 'sts.example' }] }, 'endpoints.0.sts', 'must be an http or https URL'],
  [
    { endpoints: [{ eks: 'https://me:hidden@eks.example' }] },
    'endpoints.0.eks',
    'no user or password',
  ],
  [role({ role_arn: '' }), 'assume_role.0.role_arn', 'must not be empty'],
  [role({ role_arn: null }), 'assume_role.0.role_arn', 'must not be empty'],
  [role({ session_name: 'a b' }), 'assume_role.0.session_name', 'must be 2 to 64'],
  [role({ duration: '13h' }), 'assume_role.0.duration', 'from 15m to 12h'],
  [role({ duration: '3600' }), 'assume_role.0.duration', 'from 15m to 12h'],
  [role({ policy: 'hidden' }), 'assume_role.0.policy', 'must be JSON'],
  [role({ policy_arns: ['ReadOnly'] }), 'assume_role.0.policy_arns', 'must be an ARN'],
  [
    {
      assume_role_with_web_identity: [
        { role_arn, web_identity_token: 'hidden', web_identity_token_file: 'f' },
      ],
    },
    'assume_role_with_web_identity.0.web_identity_token',
    'cannot be set with',
  ],
])('refuses %j', (config, path, message) => {
  const faults = validate(settingsBlock, config);
  expect(faults.map((fault) => fault.path.join('.'))).toEqual([path]);
  expect(faults[0].code).toBe('terraform-argument-invalid');
  expect(faults[0].message).toContain(message);
  expect(faults[0].message).not.toContain('hidden');
});

test.each([
  { region: UNKNOWN, access_key: 'id', secret_key: UNKNOWN },
  { assume_role: UNKNOWN, shared_config_files: [UNKNOWN] },
  { assume_role: [UNKNOWN, { role_arn: UNKNOWN, policy_arns: [UNKNOWN] }] },
])('passes over what is not known yet (%#)', (config) => {
  expect(validate(settingsBlock, config)).toEqual([]);
});

test('an empty value is the same as none, but false is a value', () => {
  const config = {
    profile: '',
    region: null,
    endpoints: [],
    shared_credentials_files: [''],
    use_fips_endpoint: false,
    ...role({ duration: '' }),
  };
  expect(settingsOf(config)).toEqual({ use_fips_endpoint: false, ...role() });
});

test('under dev_overrides the command is the path that Terraform started', () => {
  const launch = { executable: '/dev-build/provider', cwd: '/job', env: {} };
  expect(execCommand(launch)).toEqual({ command: '/dev-build/provider', args: [] });
});
