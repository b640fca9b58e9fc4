// The protocol of EKS and Identity Center, REST with JSON: a method and a path name the operation.
import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import { type Response, send } from '../../http/server/http.js';
import { AwsError } from '../sts/protocol.js';
import { type InputOf, parseInput, type Service } from './service.js';

/** These members stay out of the log of calls. */
const SECRET = /^(token|clientSecret|code|codeVerifier|deviceCode|(access|refresh)Token)$/;

/** By name, such as `ListClusters`. */
export type RestOperations<Context> = Readonly<Record<string, RestOperation<Context>>>;

export interface RestOperation<Context> {
  readonly route: string;
  run(input: unknown, context: Context): object | undefined;
}

/** How a service sends the errors that every service has, by STS's code for them. */
export type CommonErrors = Readonly<Record<string, readonly [status: number, code: string]>>;

/** `kind` is the error for bad input, which the models do not give every call alike. */
export function operation<Shape extends z.ZodRawShape, Context>(
  route: string,
  shape: Shape,
  run: (input: InputOf<Shape>, context: Context) => object | undefined,
  kind: 'InvalidParameter' | 'InvalidRequest' | 'BadRequest' = 'InvalidParameter',
): RestOperation<Context> {
  const schema: z.ZodObject<Shape> = z.object(shape);
  const invalid = (member: string, fault: string): AwsError =>
    new AwsError(400, `${kind}Exception`, `${member}: ${fault}`);
  return { route, run: (input, context) => run(parseInput(schema, input, invalid), context) };
}

export function restService<Context>(
  name: string,
  operations: RestOperations<Context>,
  commonErrors: CommonErrors,
  errorBody = (_code: string, message: string): object => ({ message }),
): Service<Context> {
  const routes = Object.entries(operations).map(([operation, { route, run }]) => {
    const pattern = new RegExp(`^${route.replace(/\{(\w+)\}/g, '(?<$1>[^/]+)')}$`);
    return { operation, pattern, run };
  });
  return {
    name,
    sendError(_, response, error) {
      const [status, code] = commonErrors[error.code] ?? [error.status, error.code];
      reply(response, status, errorBody(code, error.message), { 'x-amzn-errortype': code });
    },
    route({ request, url, body }) {
      const line = `${request.method} ${url.pathname}`;
      const found = routes.find(({ pattern }) => pattern.test(line));
      if (!found) {
        throw new AwsError(404, 'UnknownOperationException', `The sandbox does not serve ${line}`);
      }
      const members = membersOf(found.pattern.exec(line)?.groups ?? {}, url.searchParams, body);
      const input = Object.fromEntries(
        Object.entries(members).filter(([key]) => !SECRET.test(key)),
      );
      return {
        operation: found.operation,
        input,
        async perform(context) {
          // A test's `onCall` may have changed `input` by now.
          const result = (await found.run({ ...members, ...input }, context)) ?? {};
          return (response) => reply(response, 200, result);
        },
      };
    },
  };
}

function membersOf(
  labels: Record<string, string>,
  query: URLSearchParams,
  body: Buffer,
): Record<string, unknown> {
  try {
    return {
      ...(body.length > 0 && JSON.parse(body.toString())),
      ...Object.fromEntries(query),
      ...(query.has('tagKeys') && { tagKeys: query.getAll('tagKeys') }),
      ...Object.fromEntries(
        Object.entries(labels).map(([name, text]) => [name, decodeURIComponent(text)]),
      ),
    };
  } catch {
    const message = 'The body is not JSON, or the path is not well encoded.';
    throw new AwsError(400, 'SerializationException', message);
  }
}

function reply(response: Response, status: number, value: object, headers = {}): void {
  const body = JSON.stringify(value, function (this: Record<string, unknown>, name, json) {
    return this[name] instanceof Date ? this[name].getTime() / 1000 : json;
  });
  send(response, status, 'application/json', body, {
    'x-amzn-requestid': randomUUID(),
    ...headers,
  });
}
