// Reads the whole picture of one cluster, or of every cluster in a kubeconfig.
import { failedReads } from '../../access/model/gaps.js';
import { type AccessPicture, clusterId, GAP_PARTS } from '../../access/model/picture.js';
import { withMappingFiles } from '../../access/read/mapping-files.js';
import { readWholePicture, type WorkloadOptions } from '../../access/read/workloads.js';
import { IamKubeError } from '../../core/error.js';
import { groupBy } from '../../core/group-by.js';
import { Limiter } from '../../core/limiter.js';
import { contextNames, kubeconfigPaths } from '../../kube/kubeconfig/load.js';
import type { Io } from '../io.js';
import { counted, terminalOf } from '../terminal.js';
import type { SourceFlags, TargetFlags } from './flags.js';
import { openTarget } from './target.js';

/** Each has its own calls to AWS under way, and clusters of one account share AWS's rate limits. */
const CLUSTERS_AT_ONCE = 4;

export async function readLive(flags: SourceFlags, io: Io): Promise<AccessPicture[]> {
  const { progress } = terminalOf(io);
  if (!flags.allContexts) {
    const picture = await progress("Reading the cluster's access", read(flags, io));
    return [flags.mappingFile ? withMappingFiles(picture, flags.mappingFile) : picture];
  }

  const where = { kubeconfig: flags.kubeconfig, env: io.env };
  const contexts = contextNames(where);
  if (contexts.length === 0) {
    const message = `${kubeconfigPaths(where).join(', ')}: there is no context`;
    throw new IamKubeError('kubeconfig-invalid', message);
  }
  const limiter = Limiter.queueing(CLUSTERS_AT_ONCE);
  const options = { rolesByAccount: new Map() };
  const reads = contexts.map((context) =>
    limiter
      .run(() => read({ ...flags, context }, io, options))
      .catch((error: unknown) => unread(context, error)),
  );
  const pictures = await progress(
    `Reading ${counted(reads.length, 'context')}`,
    Promise.all(reads),
  );
  // Several contexts may sign in to one cluster, with different rights.
  return Array.from(groupBy(pictures, clusterId).values(), (alike) =>
    alike.reduce((best, it) => (failedReads(it).length < failedReads(best).length ? it : best)),
  );
}

async function read(flags: TargetFlags, io: Io, options?: WorkloadOptions): Promise<AccessPicture> {
  const target = await openTarget(flags, io);
  const picture = await readWholePicture(target, options).finally(() => target.close());
  const hasContext = flags.cluster === undefined || flags.context || flags.kubeconfig;
  const context = hasContext ? target.kube.connection.context.name : undefined;
  return { ...picture, cluster: { ...picture.cluster, context } };
}

/** One cluster that is down must neither hide the rest of a fleet, nor count as empty. */
function unread(context: string, error: unknown): AccessPicture {
  if (!(error instanceof IamKubeError)) throw error;
  const parts = GAP_PARTS.filter((it) => !['creator', 'server-config', 'principals'].includes(it));
  return {
    cluster: { name: context, arn: '', context, authenticationMode: 'API_AND_CONFIG_MAP' },
    accessEntries: [],
    mappings: [],
    roles: [],
    bindings: [],
    namespaces: [],
    workloads: { serviceAccounts: [], pods: [], associations: [], iamAccounts: [], iamRoles: [] },
    gaps: parts.map((part) => ({ part, message: error.message })),
  };
}
