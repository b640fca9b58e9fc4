// What the sandbox's AWS services have in common.
import type * as z from 'zod';
import type { Request, Response } from '../../http/server/http.js';
import type { CallerIdentity } from '../sts/keyring.js';
import type { AwsError } from '../sts/protocol.js';
import type { SignedRequest } from '../sts/sigv4.js';

/** What the operations of a signed service know of their call. */
export interface CallContext {
  readonly caller: CallerIdentity;
  /** The region that the call was signed for. */
  readonly region: string;
  /** The most items that one page may hold, whatever the caller asks for. */
  readonly pageSize: number;
  /** Throws if the caller is denied a further action, such as `iam:PassRole`. */
  authorize(action: string, resource: string): void;
}

type Reply = (response: Response) => void;

/** A request that has been routed, and has had no effect yet. */
export interface Invocation<Context> {
  /** Such as `CreateAccessEntry`. */
  readonly operation: string;
  readonly input: Readonly<Record<string, unknown>>;
  /** Takes effect, and returns what sends the result. */
  perform(context: Context): Reply | Promise<Reply>;
}

export interface Service<Context> {
  /** As in a signature's scope and in IAM actions. */
  readonly name: string;
  route(signed: SignedRequest): Invocation<Context>;
  /** Errors that every service has come with STS's codes, which a service may spell otherwise. */
  sendError(request: Request, response: Response, error: AwsError): void;
}

export type InputOf<Shape extends z.ZodRawShape> = z.output<z.ZodObject<Shape>>;

/** `invalid` makes the service's own error from the first member at fault. */
export function parseInput<Shape extends z.ZodRawShape>(
  schema: z.ZodObject<Shape>,
  input: unknown,
  invalid: (member: string, fault: string) => AwsError,
): InputOf<Shape> {
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  throw invalid(issue?.path.join('.') ?? '', issue?.message ?? '');
}
