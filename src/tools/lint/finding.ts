import { shellQuote } from '../../aws/credentials/shell-words.js';
import type { ReasonCode } from '../../core/codes.js';
import { IamKubeError } from '../../core/error.js';
import { printable } from '../../core/quote.js';
import type { MappingFinding, Place } from '../../mapping/model.js';

export interface LintFinding extends MappingFinding {
  /** A shell command that ends the finding. */
  readonly fix?: string;
}

/** For each program, the flags that point it at the cluster that was linted. */
export type ProgramFlags = Readonly<
  Record<'iamkube access' | 'iamkube remove' | 'kubectl' | 'aws', readonly string[]>
>;

/** A fix names its context, because it may be pasted when another is the current one. */
export function programFlags(
  where: Partial<Record<'kubeconfig' | 'context' | 'profile' | 'clusterName' | 'region', string>>,
): ProgramFlags {
  const given = (name: string, value?: string): string[] => (value ? [`--${name}=${value}`] : []);
  const kubectl = [...given('kubeconfig', where.kubeconfig), ...given('context', where.context)];
  const profile = given('profile', where.profile);
  return {
    kubectl,
    'iamkube access': [...kubectl, ...profile, ...given('cluster', where.clusterName)],
    'iamkube remove': [...kubectl, ...profile, ...given('cluster-name', where.clusterName)],
    aws: [...given('region', where.region), ...profile],
  };
}

export function commandLine(
  flags: ProgramFlags,
  program: keyof ProgramFlags,
  ...args: string[]
): string {
  return [program, ...[...args, ...flags[program]].map(shellQuote)].join(' ');
}

/** The finding for an error that names a line of a file. Any other error is thrown again. */
export function findingOf(error: unknown): LintFinding {
  if (!(error instanceof IamKubeError) || !error.details?.line) throw error;
  const { fault, ...place } = error.details as unknown as Place & { fault: string };
  return { ...warningAt(place, error.code, fault), severity: 'error' };
}

/** `where` is a place in a text, or the name of an object that has none. */
export function warningAt(
  where: Place | string,
  code: ReasonCode,
  message: string,
  fix?: string,
): LintFinding {
  const { source, line, column } =
    typeof where === 'string' ? { source: where, line: 0, column: 0 } : where;
  // A control character could not be shown as it has to be pasted.
  const canPaste = fix !== undefined && printable(fix) === fix;
  return { source, line, column, severity: 'warning', code, message, ...(canPaste && { fix }) };
}
