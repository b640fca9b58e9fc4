// The flags of amazon-eks-pod-identity-webhook, with its names and defaults, and a few more.
import { type Command, InvalidArgumentError, Option } from 'commander';
import { DEFAULT_SETTINGS, MAX_EXPIRATION_SECONDS } from '../../workload/irsa/settings.js';
import { cipherSuites } from '../cipher-flag.js';
import { booleanFlag, duration, durationFlag, integer, list, port } from '../flags.js';
import { addLogFlags, type LogFlags } from '../log-flags.js';

const NAME = 'pod-identity-webhook';
const MIN_LIFETIME_MS = 10_000;
/** klog's, and the informer's. They parse, so that a manifest carries over, and change nothing. */
// biome-ignore format: a list
const IGNORED_SWITCHES = [
  'add_dir_header', 'alsologtostderr', 'logtostderr', 'one_output', 'skip_headers',
  'skip_log_headers',
];
// biome-ignore format: a list
const IGNORED_VALUES = [
  'log_backtrace_at', 'log_dir', 'log_file', 'log_file_max_size', 'resync-period',
  'stderrthreshold', 'vmodule',
];

export interface WebhookFlags extends LogFlags {
  address: string;
  port: number;
  metricsPort: number;
  kubeconfig?: string;
  kubeApi?: string;
  namespace: string;
  watchConfigMap?: boolean;
  serviceAccountLookupGracePeriod?: number;
  enableDebuggingHandlers?: boolean;
  inCluster: boolean;
  serviceName: string;
  tlsSecret: string;
  webhookConfig?: string;
  tlsHost?: string[];
  tlsLifetime: number;
  tlsCert: string;
  tlsKey: string;
  tlsMinVersion?: 'TLSv1.2' | 'TLSv1.3';
  tlsCipherSuites?: string;
  annotationPrefix: string;
  tokenAudience: string;
  tokenMountPath: string;
  tokenExpiration: number;
  awsDefaultRegion?: string;
  stsRegionalEndpoint?: boolean;
  composeRoleArn?: boolean;
  watchContainerCredentialsConfig?: string;
  containerCredentialsAudience: string;
  containerCredentialsTokenMountPath: string;
  containerCredentialsTokenVolumeName: string;
  containerCredentialsTokenPath: string;
  containerCredentialsFullUri: string;
  /** klog's level. */
  v?: string;
}

// biome-ignore format: a table
export function addWebhookFlags(command: Command): Command {
  const defaults = DEFAULT_SETTINGS;
  const agent = defaults.containerCredentials;
  for (const name of IGNORED_SWITCHES) command.addOption(booleanFlag(`--${name}`, '').hideHelp());
  for (const name of [...IGNORED_VALUES, 'v']) command.addOption(new Option(`--${name} <value>`).hideHelp());

  return addLogFlags(command)
    .optionsGroup('Serving:')
    .option('--address <ip>', 'address to listen on; the default is all of them', '')
    .option('--port <port>', 'HTTPS port, for /mutate, /healthz and /readyz', port, 443)
    .option('--metrics-port <port>', 'HTTP port, for /metrics, /healthz and /readyz', port, 9999)
    .addOption(booleanFlag('--enable-debugging-handlers', 'serve /debug/alpha/cache on the metrics port'))

    .optionsGroup('Cluster:')
    .option('--kubeconfig <file>', "kubeconfig to use in place of the pod's ServiceAccount")
    .option('--kube-api <url>', "address of the API server, in place of the kubeconfig's")
    .option('--namespace <name>', "namespace of the webhook's Service, Secret and ConfigMap", 'eks')
    .addOption(booleanFlag('--watch-config-map', `also take roles from the ConfigMap ${NAME}`))
    .option('--service-account-lookup-grace-period <duration>', 'wait this long for an account that does not exist', duration)

    .optionsGroup('Certificate:')
    .addOption(booleanFlag('--in-cluster', 'make and renew the certificate; false reads the files').default(true))
    .option('--service-name <name>', 'Service in front of the webhook', NAME)
    .option('--tls-secret <name>', 'Secret in which replicas share the certificate', NAME)
    .option('--webhook-config <name>', "MutatingWebhookConfiguration to put the CA in (default: the Service's name)")
    .option('--tls-host <hosts>', 'further names or addresses for the certificate', list)
    .addOption(durationFlag('--tls-lifetime', 'lifetime of each certificate', '2160h').argParser(lifetime))
    .option('--tls-cert <file>', 'certificate, with --in-cluster=false', '/etc/webhook/certs/tls.crt')
    .option('--tls-key <file>', 'key, with --in-cluster=false', '/etc/webhook/certs/tls.key')
    .option('--tls-min-version <version>', '1.2 or 1.3; older ones are raised to 1.2', tlsVersion)
    .option('--tls-cipher-suites <names>', 'cipher suites, by their IANA names', tls12Suites)

    .optionsGroup('Injection:')
    .option('--annotation-prefix <domain>', 'prefix of the annotations', filled, defaults.annotationPrefix)
    .option('--token-audience <audience>', 'audience of the token', filled, defaults.audience)
    .option('--token-mount-path <path>', 'where the token is mounted', filled, defaults.mountPath)
    .option('--token-expiration <seconds>', 'lifetime of the token, raised to 600', integer(0, MAX_EXPIRATION_SECONDS), defaults.expirationSeconds)
    .option('--aws-default-region <region>', 'set AWS_REGION and AWS_DEFAULT_REGION')
    .addOption(booleanFlag('--sts-regional-endpoint', 'set AWS_STS_REGIONAL_ENDPOINTS=regional'))
    .addOption(booleanFlag('--compose-role-arn', "complete role names with this EC2 instance's account"))

    .optionsGroup('Container credentials:')
    .option('--watch-container-credentials-config <file>', "accounts that use a node's credentials agent")
    .option('--container-credentials-audience <audience>', 'audience of their token', filled, agent.audience)
    .option('--container-credentials-token-mount-path <path>', 'where it is mounted', filled, agent.mountPath)
    .option('--container-credentials-token-volume-name <name>', 'name of its volume', filled, agent.volumeName)
    .option('--container-credentials-token-path <name>', 'name of its file', filled, agent.tokenPath)
    .option('--container-credentials-full-uri <url>', 'URL of the agent', filled, agent.fullUri);
}

function filled(text: string): string {
  if (text.trim() === '') throw new InvalidArgumentError('Expected a value.');
  return text;
}

function lifetime(text: string): number {
  const ms = duration(text);
  if (ms < MIN_LIFETIME_MS) throw new InvalidArgumentError('Expected at least 10s.');
  return ms;
}

function tlsVersion(text: string): WebhookFlags['tlsMinVersion'] {
  const minor = /^(?:1\.|VersionTLS1)([0-3])$/.exec(text)?.[1];
  if (text && !minor) throw new InvalidArgumentError('Expected 1.2 or 1.3.');
  return minor === '3' ? 'TLSv1.3' : 'TLSv1.2';
}

/** As in Go, the suites of TLS 1.3 are always on. */
function tls12Suites(text: string): string {
  const names = cipherSuites(text.replaceAll(' ', ''));
  return names.filter((name) => !name.startsWith('TLS_')).join(':');
}
