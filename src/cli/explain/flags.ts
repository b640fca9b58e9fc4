// The flags that `explain` and `explain arn` share.
import type { Command } from 'commander';
import { awsIamSettings } from '../../authn/methods/aws-iam/settings.js';
import { readConfigFile } from '../../mapping/backends/mounted-file.js';
import { readMappingFile } from '../../mapping/formats/read-file.js';
import { describeBackend } from '../../mapping/model.js';
import type { SignInOptions } from '../../tools/explain/sign-in/options.js';
import { booleanFlag, repeated } from '../flags.js';

export interface MappingFlags {
  config?: string;
  mappings?: string[];
  ssoRoleMatch?: boolean;
  lenientMappings?: boolean;
}

/** A request, as `kubectl auth can-i` names one, and the mappings to explain it against. */
export function addExplainFlags(command: Command): Command {
  return command
    .option('--verb <verb>', 'of the request to check (default: list)')
    .option(
      '--resource <resource>',
      'as kubectl names it, such as deploy or pods/log (default: pods)',
    )
    .option('-n, --namespace <name>', "default: the context's")
    .option('-c, --config <file>', "the server's config file, for its cluster ID and mappings")
    .option(
      '-f, --mappings <file>',
      "aws-auth or other mappings, in place of the cluster's; may be repeated",
      repeated,
    )
    .addOption(booleanFlag('--sso-role-match', 'the server runs with the SSORoleMatch gate'))
    .addOption(booleanFlag('--lenient-mappings', 'the server runs with that flag'));
}

export function mappingsFrom(
  flags: MappingFlags,
): Pick<SignInOptions, 'mappings' | 'mappingOptions' | 'serverConfig'> {
  const { ssoRoleMatch } = flags;
  const config = flags.config ? readConfigFile(flags.config) : undefined;
  // A server may get its cluster ID from a flag instead.
  const clusterId = config?.values.get('clusterID').text();
  const settings = config && awsIamSettings(config, { clusterId: clusterId ?? 'unknown' });
  const { userIdStrict } = settings?.dynamicFile ?? {};
  const lenientMappings = flags.lenientMappings ?? settings?.lenientMappings;
  const mounted = config && settings?.modes.includes('MountedFile') ? [config.mappings()] : [];
  const given = (flags.mappings ?? []).flatMap((path) =>
    readMappingFile(path, { userIdStrict, lenientMappings }),
  );
  const sources = [...mounted, ...given];
  // With no mappings from files, those of the cluster are read.
  const read = sources.length > 0 ? sources.map(({ mode }) => mode) : ['EKSConfigMap', 'CRD'];
  const unread = settings?.modes
    .filter((mode) => !read.includes(mode))
    .map(describeBackend)
    .join(' and ');
  return {
    mappings: sources.length > 0 ? sources : undefined,
    mappingOptions: {
      ssoRoleMatch,
      lenientMappings,
      unread: unread ? `the server also reads ${unread}; pass that with --mappings` : undefined,
      reservedPrefixes: settings?.reservedPrefixes?.[sources[0]?.mode ?? 'EKSConfigMap'],
    },
    serverConfig: settings && { clusterId, partition: settings.partition ?? 'aws' },
  };
}
