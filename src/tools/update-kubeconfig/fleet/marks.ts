// Trust: an entry is ours only if it carries this extension, which kubectl keeps when it saves a
// file. A context's mark says what it was written for, so it is found again under any name.
import * as z from 'zod';
import type { KubeCluster } from '../../../kube/kubeconfig/schema.js';
import type { SignIn } from './model.js';

const NAME = 'iamkube';
const WRITTEN_BY = 'eks update-kubeconfig --all';

type Extensions = KubeCluster['extensions'];
type WithExtensions = { extensions?: Extensions } | null | undefined;

const plainMark = z.object({ writtenBy: z.literal(WRITTEN_BY) });
const contextMark = z.object({
  /** The cluster's ARN. */
  cluster: z.string(),
  signIn: z.union([
    z.object({ profile: z.string() }),
    z.object({ ssoSession: z.string(), startUrl: z.string(), roleName: z.string() }),
  ]),
  nameTemplate: z.string(),
});

export type ContextMark = z.output<typeof contextMark>;

/** The extensions of `entry`, with our mark in place of any earlier one. */
export function withMark(entry?: WithExtensions, mark?: ContextMark): NonNullable<Extensions> {
  const others = entry?.extensions?.filter(({ name }) => name !== NAME) ?? [];
  const details = mark && { ...mark, signIn: { ...mark.signIn } };
  return [...others, { name: NAME, extension: { writtenBy: WRITTEN_BY, ...details } }];
}

export function isMarked(entry: WithExtensions): boolean {
  return plainMark.safeParse(extensionOf(entry)).success;
}

export function contextMarkOf(context: WithExtensions): ContextMark | undefined {
  return isMarked(context) ? contextMark.safeParse(extensionOf(context)).data : undefined;
}

/** Equal for two contexts that sign in to one cluster as one identity. */
export function keyOf({ cluster, signIn }: Pick<ContextMark, 'cluster' | 'signIn'>): string {
  return JSON.stringify([cluster, sourceOf(signIn), 'roleName' in signIn && signIn.roleName]);
}

/** Equal for the sign-ins of one login, or of one profile. */
export function sourceOf(signIn: SignIn): string {
  return JSON.stringify(
    'profile' in signIn ? signIn.profile : [signIn.ssoSession, signIn.startUrl],
  );
}

function extensionOf(entry: WithExtensions): unknown {
  return entry?.extensions?.find(({ name }) => name === NAME)?.extension;
}
