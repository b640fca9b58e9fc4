// The AWS query protocol, as STS and IAM speak it: XML, or JSON for those who ask.
import { randomUUID } from 'node:crypto';
import { type Request, type Response, send } from '../../http/server/http.js';

const STS_NAMESPACE = 'https://sts.amazonaws.com/doc/2011-06-15/';

export type Tree = {
  readonly [name: string]:
    | Tree
    | readonly (Tree | string)[]
    | Map<string, number>
    | string
    | number
    | boolean
    | Date
    | undefined;
};

/** An error that the sandbox sends to its client, with AWS's status and code. */
export class AwsError extends Error {
  readonly status: number;
  readonly code: string;

  constructor(status: number, code: string, message: string) {
    super(message);
    this.status = status;
    this.code = code;
  }
}

export function sendResult(
  request: Request,
  response: Response,
  action: string,
  result: Tree | undefined,
  namespace = STS_NAMESPACE,
): void {
  sendDocument(request, response, 200, `${action}Response`, namespace, (RequestId) => ({
    [`${action}Result`]: result,
    ResponseMetadata: { RequestId },
  }));
}

export function sendError(
  request: Request,
  response: Response,
  error: AwsError,
  namespace = STS_NAMESPACE,
): void {
  const Type = error.status < 500 ? 'Sender' : 'Receiver';
  sendDocument(request, response, error.status, 'ErrorResponse', namespace, (RequestId) => ({
    Error: { Type, Code: error.code, Message: error.message },
    RequestId,
  }));
}

function sendDocument(
  request: Request,
  response: Response,
  status: number,
  root: string,
  namespace: string,
  treeOf: (requestId: string) => Tree,
): void {
  const requestId = randomUUID();
  const tree = treeOf(requestId);
  const headers = { 'x-amzn-requestid': requestId };
  if (request.headers.accept === 'application/json') {
    // In JSON, errors have no outer element.
    const json = status === 200 ? { [root]: tree } : tree;
    send(response, status, 'application/json', JSON.stringify(json, epochSeconds), headers);
  } else {
    const body = `<${root} xmlns="${namespace}">${xml(tree)}</${root}>\n`;
    send(response, status, 'text/xml', body, headers);
  }
}

function epochSeconds(this: Tree, name: string, value: unknown): unknown {
  const original = this[name];
  return original instanceof Date ? Math.floor(original.getTime() / 1000) : value;
}

function xml(value: Tree[string]): string {
  if (value instanceof Date) return value.toISOString().replace(/\.\d+/, '');
  if (Array.isArray(value)) return value.map((member: Tree | string) => xml({ member })).join('');
  if (value instanceof Map)
    return Array.from(value, ([key, it]) => xml({ entry: { key, value: it } })).join('');
  if (typeof value !== 'object') return escapeXml(`${value}`);
  return Object.entries(value)
    .map(([name, child]) => (child === undefined ? '' : `<${name}>${xml(child)}</${name}>`))
    .join('');
}

/** For text between tags, in HTML too. */
export function escapeXml(text: string): string {
  return text.replace(/[<>&]/g, (c) => `&#${c.charCodeAt(0)};`);
}
