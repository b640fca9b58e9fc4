// Turns the flags of `addSourceFlags` into the pictures that a review asks about.
import { type AccessPicture, clusterId } from '../../access/model/picture.js';
import { parseSnapshot } from '../../access/snapshot/read.js';
import { MAX_SNAPSHOT_BYTES, type Snapshot } from '../../access/snapshot/schema.js';
import { decodeText } from '../../config/read.js';
import { quote } from '../../core/quote.js';
import { readInput } from '../../mapping/formats/read-file.js';
import { usageError } from '../failure.js';
import type { Io } from '../io.js';
import type { SourceFlags } from './flags.js';

/** One for each cluster, and at least one. */
export async function loadPictures(flags: SourceFlags, io: Io): Promise<readonly AccessPicture[]> {
  return (await loadSnapshot(flags, io)).clusters;
}

/** As `loadPictures`, with the time at which the oldest was read. */
export async function loadSnapshot(flags: SourceFlags, io: Io): Promise<Snapshot> {
  if (flags.snapshot) return chosenFrom(flags.snapshot.map(readSnapshot), flags);
  const takenAt = new Date().toISOString().replace(/\.\d+/, '');
  // Loaded only here, so that a question on a snapshot does not wait for the AWS SDK.
  const { readLive } = await import('./live-pictures.js');
  return { takenAt, clusters: await readLive(flags, io) };
}

function readSnapshot(file: string): Snapshot {
  const { path, bytes } = readInput(file, MAX_SNAPSHOT_BYTES);
  return parseSnapshot(decodeText(bytes), path);
}

/** The clusters that `--context` or `--cluster` names, or else all, as one snapshot. */
export function chosenFrom(
  snapshots: readonly Snapshot[],
  { context, cluster }: SourceFlags,
): Snapshot {
  const all = snapshots.flatMap(({ clusters }) => clusters);
  const clusters = all.filter(
    ({ cluster: it }) =>
      (context === undefined || it.context === context) &&
      (cluster === undefined || it.name === cluster || it.arn === cluster),
  );
  if (clusters.length === 0) {
    const names = all.map(({ cluster: it }) => {
      return `${quote(it.name)}${it.context ? ` (context ${quote(it.context)})` : ''}`;
    });
    throw usageError(`the snapshot has no such cluster, only ${names.join(', ')}`);
  }
  const ids = clusters.map(clusterId);
  const twice = ids.find((id, at) => ids.indexOf(id) < at);
  if (twice !== undefined) {
    throw usageError(`the cluster ${quote(twice)} is in the snapshots twice`);
  }
  const times = snapshots.map(({ takenAt }) => takenAt);
  return { takenAt: times.reduce((a, b) => (Date.parse(b) < Date.parse(a) ? b : a)), clusters };
}
