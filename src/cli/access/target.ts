// Opens the cluster that the flags of an access command name.

import type { AccessPicture } from '../../access/model/picture.js';
import { type ReadOptions, readPicture } from '../../access/read/picture.js';
import { AccessTarget } from '../../access/read/target.js';
import { resolveAws } from '../../aws/credentials/resolve.js';
import { PatientKubeClient } from '../../kube/patient-client.js';
import { eksLookupFor } from '../audit/eks.js';
import { awsSettingsFrom } from '../aws-flags.js';
import type { Io } from '../io.js';
import { terminalOf } from '../terminal.js';
import type { TargetFlags } from './flags.js';

export async function withAccessTarget<T>(
  flags: TargetFlags,
  io: Io,
  use: (target: AccessTarget) => Promise<T>,
): Promise<T> {
  const target = await terminalOf(io).progress('Finding the cluster', openTarget(flags, io));
  return use(target).finally(() => target.close());
}

/** Reads the picture, and shows progress on a terminal. */
export function pictureOf(
  target: AccessTarget,
  io: Io,
  options?: ReadOptions,
): Promise<AccessPicture> {
  return terminalOf(io).progress("Reading the cluster's access", readPicture(target, options));
}

/** The caller closes it. */
export async function openTarget(flags: TargetFlags, io: Io): Promise<AccessTarget> {
  const { cluster, kubeconfig, context, profile, region } = flags;
  if (cluster !== undefined && !kubeconfig && !context) {
    return AccessTarget.ofEksCluster(cluster, resolveAws(awsSettingsFrom(flags, io)), io.env);
  }
  const kube = PatientKubeClient.from({ kubeconfig, context, env: io.env });
  const lookup = eksLookupFor(kube, { profile, region }, io);
  // With both, EKS's cluster of that name must be shown to be the context's.
  const hint = cluster === undefined ? undefined : { name: cluster };
  try {
    const target = await AccessTarget.ofContext(kube, { ...lookup, hint });
    // As without a context, the profile then signs in. The context only gives the address.
    const byProfile = hint && profile ? await target.signedInByAws(io.env) : undefined;
    if (byProfile) await target.close();
    return byProfile ?? target;
  } catch (error) {
    await kube.close();
    throw error;
  }
}
