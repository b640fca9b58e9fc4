// The calls of plugin protocol 6, for a provider that only reads.
import { decode, encode } from '@msgpack/msgpack';
import { IamKubeError, messageOf } from '../../core/error.js';
import { printable, quote } from '../../core/quote.js';
import type { Launch } from '../exec-command.js';
import { openSession, type ProviderSession } from '../session.js';
import { settingsBlock, settingsOf } from '../settings.js';
import { cluster } from '../sources/cluster.js';
import { clusterAuth } from '../sources/cluster-auth.js';
import { clusterExec } from '../sources/cluster-exec.js';
import type { DataSource } from '../sources/data-source.js';
import { type MessageName, messageType } from './messages.js';
import {
  AttributeError,
  type Block,
  type Config,
  describe,
  isKnown,
  UNKNOWN,
  validate,
} from './schema.js';

/** One call, from the bytes of its request to those of its reply. */
export type Method = (request: Uint8Array) => Promise<Uint8Array>;

type DataSources = Readonly<Record<string, DataSource>>;

interface PluginRequest {
  typeName: string;
  config: { msgpack: Uint8Array };
}

const SEVERITY_ERROR = 1;

export function createService(launch: Launch): Map<string, Method> {
  const dataSources = {
    iamkube_eks_cluster: cluster,
    iamkube_eks_cluster_auth: clusterAuth,
    iamkube_eks_cluster_exec: clusterExec(launch),
  };
  const ephemeralResources = { iamkube_eks_cluster_auth: clusterAuth };
  /** Undefined while any setting is unknown, as the known ones alone could name another identity. */
  let session: ProviderSession | undefined;

  async function configure(request: PluginRequest): Promise<object> {
    const config = validConfig(settingsBlock, request);
    session = undefined;
    if (isKnown(config)) session = await openSession(settingsOf(config), launch.env);
    return {};
  }

  async function readData(request: PluginRequest): Promise<object> {
    const source = sourceOf(dataSources, request);
    const config = validConfig(source, request);
    if (session === undefined) {
      // Terraform accepts no unknown result from a data source.
      const fault = "the provider's settings are not known until apply";
      const fix = 'add depends_on to this data source, naming the resources that they come from';
      throw new IamKubeError('terraform-settings-unknown', `${fault}: ${fix}`);
    }
    return read(source, config, session);
  }

  async function openEphemeral(request: PluginRequest): Promise<object> {
    const source = sourceOf(ephemeralResources, request);
    const config = validConfig(source, request);
    // Terraform opens it despite depends_on, and takes an unknown result. OpenTofu does neither.
    if (session === undefined) return resultOf(source, config, {}, UNKNOWN);
    return read(source, config, session);
  }

  const schema = (): object => ({
    provider: { block: describe(settingsBlock) },
    dataSources: describeAll(dataSources),
    ephemeralResources: describeAll(ephemeralResources),
    capabilities: { schemaCallOptional: true },
  });
  const check = (block: Block, request: PluginRequest): object => {
    validConfig(block, request);
    return {};
  };
  // biome-ignore format: a table
  return new Map([
    method('GetProviderSchema', 'Empty', 'SchemaReply', schema),
    method('ValidateProviderConfig', 'ProviderRequest', 'ProviderReply', (it) => check(settingsBlock, it)),
    method('ConfigureProvider', 'Request', 'Reply', configure),
    method('ValidateDataResourceConfig', 'Request', 'Reply', (it) => check(sourceOf(dataSources, it), it)),
    method('ReadDataSource', 'Request', 'ReadReply', readData),
    method('ValidateEphemeralResourceConfig', 'Request', 'Reply', (it) => check(sourceOf(ephemeralResources, it), it)),
    method('OpenEphemeralResource', 'Request', 'OpenReply', openEphemeral),
    method('CloseEphemeralResource', 'Empty', 'Empty', () => ({})),
    method('StopProvider', 'Empty', 'Empty', () => ({})),
  ]);
}

/** Whatever `handle` throws becomes the diagnostics of the reply. */
function method(
  name: string,
  requestType: MessageName,
  replyType: MessageName,
  handle: (request: PluginRequest) => object | Promise<object>,
): [string, Method] {
  const call: Method = async (bytes) => {
    const request = messageType(requestType).decode(bytes) as unknown as PluginRequest;
    let reply: object;
    try {
      reply = await handle(request);
    } catch (error) {
      const errors = error instanceof AggregateError ? error.errors : [error];
      reply = { diagnostics: errors.map(diagnosticOf) };
    }
    return messageType(replyType).encode(reply).finish();
  };
  return [`/tfplugin6.Provider/${name}`, call];
}

function diagnosticOf(error: unknown): object {
  const path = error instanceof AttributeError ? error.path : [];
  const steps = path.map((key) =>
    typeof key === 'string' ? { attributeName: key } : { index: key },
  );
  return {
    severity: SEVERITY_ERROR,
    summary: `iamkube: ${error instanceof IamKubeError ? error.code : 'internal'}`,
    detail: printable(messageOf(error)),
    attribute: steps.length > 0 ? { steps } : undefined,
  };
}

function describeAll(blocks: Readonly<Record<string, Block>>): object {
  const entries = Object.entries(blocks);
  return Object.fromEntries(entries.map(([name, block]) => [name, { block: describe(block) }]));
}

function sourceOf(sources: DataSources, { typeName }: PluginRequest): DataSource {
  const source = Object.hasOwn(sources, typeName) ? sources[typeName] : undefined;
  if (!source) throw new IamKubeError('usage', `this provider has no ${quote(typeName)}`);
  return source;
}

function validConfig(block: Block, request: PluginRequest): Config {
  const config = (decode(request.config.msgpack) ?? {}) as Config;
  const faults = validate(block, config);
  if (faults.length > 0) throw new AggregateError(faults);
  return config;
}

async function read(source: DataSource, config: Config, session: ProviderSession): Promise<object> {
  const name = config.name as string;
  const region = (config.region as string | null) || session.settings.region;
  const values = await source.read({ ...config, name, region }, session);
  return resultOf(source, config, { id: name, region, ...values }, null);
}

/** Terraform wants every attribute and no other, with the configured ones unchanged. */
function resultOf(block: Block, config: Config, values: Config, missing: unknown): object {
  const names = Object.keys(block.attributes);
  const result = names.map((name) => [name, config[name] ?? values[name] ?? missing]);
  return { result: { msgpack: encode(Object.fromEntries(result)) } };
}
