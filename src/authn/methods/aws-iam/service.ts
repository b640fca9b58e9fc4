import type { ConfigValue } from '../../../config/go-config.js';
import { Sources } from '../../../config/sources.js';
import type { Env } from '../../../core/env.js';
import { type Logger, silentLogger } from '../../../core/log.js';
import { Parts } from '../../../core/parts.js';
import { KubeClient } from '../../../kube/client.js';
import { serverContext } from '../../../kube/kubeconfig/context.js';
import type { BackendObserver, RunningBackend } from '../../../mapping/backends/backend.js';
import { Backends } from '../../../mapping/backends/backends.js';
import { readConfigFile } from '../../../mapping/backends/mounted-file.js';
import type { TokenAuthenticator } from '../../authenticator.js';
import { type AwsIamOptions, awsIamAuthenticator } from './authenticator.js';
import { type AwsIamOverrides, type AwsIamSettings, awsIamSettings } from './settings.js';

export interface AwsIamServiceOptions
  extends Omit<AwsIamOptions, 'clusterId' | 'partition' | 'backends' | 'scrubbedAccounts'> {
  env: Env;
  /** For EKSConfigMap and CRD, unless the config names a kubeconfig. The caller closes it. */
  cluster?: KubeClient | undefined;
  /** Told of loads and of faults in the mappings. Default: silent. */
  logger?: Logger | undefined;
  /** Follows the files and objects, for a server that reports on them. The caller stops it. */
  sources?: Sources | undefined;
  observer?: BackendObserver | undefined;
}

export interface AwsIamService extends TokenAuthenticator {
  /** The backends in use, in order. */
  backends(): readonly RunningBackend[];
  /** One line for each backend that has not been read yet. */
  waitingFor(): string[];
  close(): Promise<void>;
}

/**
 * The AWS IAM method as an aws-iam-authenticator config file describes it, with all its backends.
 * Rejects with an `IamKubeError` if the file is bad. It needs no server to be up.
 *
 * @example
 * const aws = await createAwsIam('config.yaml', { env: process.env });
 * const chain = await createChain({ authenticators: [aws] });
 */
export async function createAwsIam(
  configPath: string,
  options: AwsIamServiceOptions & AwsIamOverrides,
): Promise<AwsIamService> {
  return startAwsIam(awsIamSettings(readConfigFile(configPath), options), options);
}

export function startAwsIam(
  settings: AwsIamSettings,
  options: AwsIamServiceOptions,
): Promise<AwsIamService> {
  const { clusterId, partition, restrictions, kubeconfig, master } = settings;
  const { env, observer, logger = silentLogger, sources = new Sources(logger) } = options;
  const { scrubbedAccounts } = restrictions;
  return Parts.start(async (parts) => {
    let client = kubeconfig || master ? undefined : options.cluster;
    // A mode file may ask for the cluster late. Its client must still close after the backends.
    parts.own({ close: () => client !== options.cluster && client?.close() });
    function cluster(): KubeClient {
      client ??= new KubeClient(serverContext({ env, kubeconfig, server: master }), env);
      return client;
    }
    const backends = (): readonly RunningBackend[] => running.current;
    const authenticator = parts.own(
      awsIamAuthenticator({ ...options, clusterId, partition, scrubbedAccounts, backends }),
    );
    const onConfigEdit = (values: ConfigValue): void => restrictions.add(values);
    const running = parts.own(
      new Backends({ ...settings, onConfigEdit, cluster, sources, logger, observer }),
    );
    const waitingFor = (): string[] =>
      backends().flatMap(({ mode, index }) => (index ? [] : `${mode} has not loaded`));
    return { ...authenticator, backends, waitingFor };
  });
}
