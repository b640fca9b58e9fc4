// The types that an API server serves, as `kubectl api-resources` lists them.
import { IamKubeError } from '../core/error.js';
import { groupBy } from '../core/group-by.js';
import { hasStatus, type KubeClient } from './client.js';
import { apiPath } from './path.js';

export interface ApiResource {
  /** Empty for the core group. */
  readonly group: string;
  /** The plural, as rules name it. */
  readonly name: string;
  /** The singular, the kind in lower case and the short names. */
  readonly aliases: readonly string[];
  readonly namespaced: boolean;
}

interface GroupList {
  groups?: { name: string; versions: { groupVersion: string }[] }[];
}

interface ResourceList {
  resources?: {
    name: string;
    singularName?: string;
    kind: string;
    shortNames?: string[];
    namespaced: boolean;
  }[];
}

interface GroupVersion {
  readonly group: string;
  readonly path: string;
}

const CORE: GroupVersion = { group: '', path: '/api/v1' };

/** In the server's order of preference. An aggregated API that is down is left out. */
export async function readApiResources(kube: KubeClient): Promise<ApiResource[]> {
  const reads = [CORE, ...(await groupVersions(kube))].map((version) =>
    resourcesOf(kube, version).catch((error: unknown) => {
      if (version === CORE || !hasStatus(error, 503)) throw error;
      return [];
    }),
  );
  const byType = groupBy(
    (await Promise.all(reads)).flat(),
    ({ group, name }) => `${name}.${group}`,
  );
  return Array.from(byType.values(), ([preferred]) => preferred as ApiResource);
}

/** The type that a name means to kubectl. A group that cannot be read does not hide the others. */
export async function findApiResource(
  kube: KubeClient,
  name: string,
  group?: string,
): Promise<ApiResource | undefined> {
  async function findIn(versions: readonly GroupVersion[]): Promise<ApiResource | undefined> {
    const lists = await Promise.all(versions.map((it) => resourcesOf(kube, it).catch(skip)));
    return lists.flat().find((it) => it.name === name || it.aliases.includes(name));
  }

  const core = group ? undefined : await findIn([CORE]);
  if (core) return core;
  const versions = await groupVersions(kube).catch(skip);
  return findIn(versions.filter((it) => !group || it.group === group));
}

/** A group's preferred version, which comes first, may lack some of its types. */
async function groupVersions(kube: KubeClient): Promise<GroupVersion[]> {
  const groups = (await kube.get<GroupList>('/apis'))?.groups ?? [];
  return groups.flatMap(({ name: group, versions }) =>
    versions.map(({ groupVersion }) => {
      const version = groupVersion.slice(group.length + 1);
      return { group, path: apiPath`/apis/${group}/${version}` };
    }),
  );
}

async function resourcesOf(
  kube: KubeClient,
  { group, path }: GroupVersion,
): Promise<ApiResource[]> {
  return ((await kube.get<ResourceList>(path))?.resources ?? [])
    .filter(({ name }) => !name.includes('/'))
    .map(({ name, singularName, kind, shortNames = [], namespaced }) => {
      const aliases = new Set([singularName || kind.toLowerCase(), kind.toLowerCase()]);
      return { group, name, aliases: [...aliases, ...shortNames], namespaced };
    });
}

function skip(error: unknown): [] {
  if (error instanceof IamKubeError) return [];
  throw error;
}
