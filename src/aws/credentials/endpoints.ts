// Which region, host variant and endpoints the settings, the environment and the profile choose.
import { IamKubeError } from '../../core/error.js';
import { quote } from '../../core/quote.js';
import { partitionOfRegion } from '../partitions.js';
import { type AwsConfig, fromEnv, invalidProfile } from './config.js';
import { nestedValue, type Setting } from './ini.js';

export interface EndpointParams {
  /** Undefined when nothing names one. */
  readonly region: string | undefined;
  readonly fips: boolean;
  readonly dualStack: boolean;
}

/** Every setting that names a region, with the one that counts first. */
export function regionSettings({ settings, profile }: AwsConfig): Setting[] {
  return [
    { value: settings.region ?? '', from: '--region' },
    fromEnv(settings.env, 'AWS_REGION'),
    fromEnv(settings.env, 'AWS_DEFAULT_REGION'),
    profile.keys.get('region'),
  ].filter((setting): setting is Setting => Boolean(setting?.value));
}

export function endpointParamsOf(config: AwsConfig): EndpointParams {
  const [setting] = regionSettings(config);
  // The AWS CLI still takes the pseudo-regions fips-us-east-1, us-east-1-fips and aws-global.
  const name = setting?.value.replace(/^fips-|-fips$/, '');
  const region = name === 'aws-global' ? undefined : name;
  if (setting && region !== undefined && !partitionOfRegion(region)) {
    const message = `${setting.from}: ${quote(setting.value)} is not an AWS region; use a name such as us-east-1`;
    throw new IamKubeError('region-invalid', message);
  }
  const { fips, dualStack } = config.settings;
  return {
    region,
    fips: name !== setting?.value || (fips ?? config.isOn('use_fips_endpoint')),
    dualStack: dualStack ?? config.isOn('use_dualstack_endpoint'),
  };
}

/** The override for a service, named as in a `services` section: `sts`, `eks`, `sso_oidc`. */
export function endpointOf(config: AwsConfig, service: string): string | undefined {
  const given = config.settings.endpoints?.[service];
  const setting = given
    ? { value: given, from: `the ${service} endpoint` }
    : configuredEndpoint(config, service);
  if (!setting || /^https?:$/.test(URL.parse(setting.value)?.protocol ?? '')) return setting?.value;
  throw invalidProfile(setting, 'expected an http or https URL');
}

function configuredEndpoint(config: AwsConfig, service: string): Setting | undefined {
  if (config.isOn('ignore_configured_endpoint_urls')) return undefined;
  const variable = `AWS_ENDPOINT_URL_${service.toUpperCase()}`;
  const fromVariable = fromEnv(config.settings.env, variable, 'AWS_ENDPOINT_URL');
  if (fromVariable) return fromVariable;
  const services = config.profile.keys.get('services');
  const block = services && config.section('services', services).get(service);
  return nestedValue(block, 'endpoint_url') ?? config.get('endpoint_url');
}
