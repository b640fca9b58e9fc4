import { fromLoginCredentials } from '@aws-sdk/credential-providers';
import { connectionConfig, describeAwsError } from '../client-config.js';
import type { AwsCredentials } from '../identity.js';
import { type AwsConfig, sharedFilePaths } from './config.js';
import { withLock } from './lock.js';
import { loginNeeded } from './plan-profile.js';
import type { LoginSource } from './source.js';

/** The session of `aws login`, which the SDK renews with the key that it is bound to. */
export async function loginCredentials(
  config: AwsConfig,
  { profile, loginPath }: LoginSource,
): Promise<AwsCredentials> {
  const paths = sharedFilePaths(config.settings);
  const clientConfig = connectionConfig(config, 'signin');
  try {
    const readOrRenew = fromLoginCredentials({
      profile,
      configFilepath: paths.config.at(-1),
      filepath: paths.credentials.at(-1),
      ignoreCache: true,
      clientConfig,
    });
    // Each renewal replaces the refresh token, and the SDK rewrites the file in place.
    return await withLock(loginPath, readOrRenew);
  } catch (error) {
    // A fault in the session's file comes with a piece of that file, which must not be shown.
    const cause = describeAwsError(error).replace(/: SyntaxError.*/, '');
    throw loginNeeded('aws login', profile, `has a console login that does not work (${cause})`);
  } finally {
    clientConfig.requestHandler.destroy();
  }
}
