import { IAMClient } from '@aws-sdk/client-iam';
import { GetCallerIdentityCommand, STSClient } from '@aws-sdk/client-sts';
import { IamKubeError } from '../core/error.js';
import { printable } from '../core/quote.js';
import { parseArn } from './arn.js';
import { clientConfig, describeAwsError } from './client-config.js';
import type { AwsContext } from './credentials/resolve.js';
import { actionOf, createPacer } from './pacing.js';

/** IAM allows few calls a second, and a large plan makes many. */
const MIN_ATTEMPTS = 6;
const MAX_IN_FLIGHT = 32;

export interface AwsAccount {
  readonly partition: string;
  readonly account: string;
}

/** A client whose every failure is an IamKubeError. Call its `destroy` when done. */
export function createIam(aws: AwsContext): IAMClient {
  const config = clientConfig(aws, 'iam');
  const iam = new IAMClient({ ...config, maxAttempts: Math.max(config.maxAttempts, MIN_ATTEMPTS) });
  const paced = createPacer(MAX_IN_FLIGHT);
  iam.middlewareStack.add(
    (next, context) => async (args) => {
      const action = actionOf('iam', context);
      const reply = await paced(action, () => next(args)).catch((cause) => fail(action, cause));
      // The SDK reads any other page as a result with no fields, which would mean "there is none".
      const isEmpty = Object.keys(reply.output).every((key) => key === '$metadata');
      if (isEmpty && /:(Get|List)/.test(action))
        fail(action, new Error('the reply holds no result'));
      return reply;
    },
    { step: 'initialize' },
  );
  return iam;
}

/** The account whose IAM these credentials reach, and who they are there. */
export async function callerAccount(aws: AwsContext): Promise<AwsAccount & { caller: string }> {
  const sts = new STSClient(clientConfig(aws, 'sts'));
  try {
    const { Arn: caller = '' } = await sts.send(new GetCallerIdentityCommand({}));
    const arn = parseArn(caller);
    if (!arn) throw new Error('the reply names no caller');
    return { partition: arn.partition, account: arn.account, caller };
  } catch (cause) {
    return fail('sts:GetCallerIdentity', cause);
  } finally {
    sts.destroy();
  }
}

/** The code in AWS's answer, such as `NoSuchEntity`. */
export function awsCodeOf(error: unknown): string | undefined {
  return error instanceof IamKubeError ? error.details?.awsCode?.toString() : undefined;
}

export function isAccessDenied(error: unknown): boolean {
  return awsCodeOf(error) === 'AccessDenied';
}

/** For a read that only finds a fault sooner. Undefined if the caller may not make it. */
export function unlessDenied<T>(call: Promise<T>): Promise<T | undefined> {
  return call.catch((error: unknown) =>
    isAccessDenied(error) ? undefined : Promise.reject(error),
  );
}

/** Undefined if IAM or EKS has no such resource. */
export function ifExists<T>(call: Promise<T>): Promise<T | undefined> {
  return call.catch((error: unknown) => {
    const code = awsCodeOf(error);
    if (code === 'NoSuchEntity' || code === 'ResourceNotFound') return undefined;
    throw error;
  });
}

/** Throws an SDK error as ours. `call` is the IAM action, so the message says what to allow. */
export function fail(call: string, cause: unknown): never {
  if (cause instanceof IamKubeError) throw cause;
  const details = { awsCode: (cause as Error).name?.replace(/Exception$/, '') };
  const message = `${call} failed: ${printable(describeAwsError(cause))}`;
  const code = call.startsWith('eks:') ? 'eks-request-failed' : 'iam-request-failed';
  throw new IamKubeError(code, message, { cause, details });
}
