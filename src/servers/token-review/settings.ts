// The keys of an aws-iam-authenticator config file that say where the server is and keeps its files.
import { isIP } from 'node:net';
import { resolve } from 'node:path';
import type { ConfigValue } from '../../config/go-config.js';
import { IamKubeError } from '../../core/error.js';
import type { Logger } from '../../core/log.js';
import { quote } from '../../core/quote.js';
import type { KeyPairFiles } from '../../http/server/key-pair.js';
import { SECTIONS } from '../../mapping/model.js';

export const DEFAULTS = {
  hostname: 'localhost',
  address: '127.0.0.1',
  port: 21362,
  stateDir: '/var/aws-iam-authenticator',
  generateKubeconfig: '/etc/kubernetes/aws-iam-authenticator/kubeconfig.yaml',
  kubeconfigPregenerated: false,
};

// biome-ignore format: a table
const SERVER_KEYS = [
  ...Object.keys(DEFAULTS), ...SECTIONS, 'partition', 'kubeconfig', 'master', 'backendMode',
  'ec2DescribeInstancesQps', 'ec2DescribeInstancesBurst', 'ec2DescribeInstancesRoleARN',
  'sourceARN', 'scrubbedAccounts', 'dynamicFilePath', 'dynamicFileUserIDStrict',
  'dynamicBackendModePath', 'reservedPrefixConfig', 'lenientMappings',
];
// biome-ignore format: a table
const TOP_KEYS = [
  'clusterID', 'server', 'log-verbosity', 'feature-gates', 'defaultRole', 'region', 'role',
  'externalID', 'sessionName', 'forwardSessionName', 'tokenOnly', 'cache', 'token', 'output',
  'partition',
];

export type ListenSettings = typeof DEFAULTS & {
  /** The client certificate to name in the generated kubeconfig. */
  caller: KeyPairFiles | undefined;
};

export interface ListenFlags extends Partial<typeof DEFAULTS> {
  callerCertFile?: string;
  callerKeyFile?: string;
}

/** Each setting comes from its flag, else the config file, else the Go server's default. */
export function listenSettings(config: ConfigValue, flags: ListenFlags): ListenSettings {
  const server = config.get('server');
  const text = (key: 'hostname' | 'address' | 'stateDir' | 'generateKubeconfig'): string =>
    flags[key] || server.get(key).text() || DEFAULTS[key];
  const host = (key: 'hostname' | 'address'): string => {
    const name = text(key);
    if (isIP(name) || /^[\w.-]{1,253}$/.test(name)) return name;
    const fault = `${quote(name)} is not a host name or IP address`;
    throw flags[key]
      ? new IamKubeError('usage', `--${key}: ${fault}`)
      : server.get(key).error(fault);
  };
  return {
    hostname: host('hostname'),
    address: host('address'),
    port: flags.port ?? server.get('port').integer(0, 65_535) ?? DEFAULTS.port,
    stateDir: text('stateDir'),
    generateKubeconfig: text('generateKubeconfig'),
    kubeconfigPregenerated:
      flags.kubeconfigPregenerated ?? server.get('kubeconfigPregenerated').flag() ?? false,
    caller: callerFrom(flags),
  };
}

function callerFrom({ callerCertFile, callerKeyFile }: ListenFlags): KeyPairFiles | undefined {
  if (!callerCertFile && !callerKeyFile) return undefined;
  if (!callerCertFile || !callerKeyFile) {
    throw new IamKubeError('usage', '--caller-cert-file and --caller-key-file go together');
  }
  return { certFile: resolve(callerCertFile), keyFile: resolve(callerKeyFile) };
}

export function unknownConfigKeys(config: ConfigValue): IamKubeError[] {
  return [...config.unknownKeys(TOP_KEYS), ...config.get('server').unknownKeys(SERVER_KEYS)];
}

/** The Go server ignores unknown keys, so they cannot stop a start here; but they are named. */
export function warnOfUnknownKeys(config: ConfigValue, logger: Logger): void {
  for (const { message } of unknownConfigKeys(config)) {
    logger.warn('config key ignored', { error: message });
  }
}
