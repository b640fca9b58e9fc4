// Unary gRPC is one length-prefixed message each way over HTTP/2, with the status in a trailer.
// That is all a provider needs, and it starts much sooner than a general gRPC server.
import type { IncomingHttpHeaders, ServerHttp2Stream } from 'node:http2';

/** A byte that says whether the message is compressed, then its length. */
const PREFIX_BYTES = 5;
export const MAX_REQUEST_BYTES = 4 * 1024 * 1024;
const STATUS = { ok: 0, resourceExhausted: 8, unimplemented: 12, internal: 13 };
const REPLY_HEADERS = { ':status': 200, 'content-type': 'application/grpc' };

export type Method = (request: Uint8Array) => Promise<Uint8Array>;

/** Answers one call with the method that its path names. */
export function serveCall(
  methods: ReadonlyMap<string, Method>,
  stream: ServerHttp2Stream,
  headers: IncomingHttpHeaders,
): void {
  // Terraform resets the calls that it has given up on.
  stream.on('error', () => {});
  const waiting = (): boolean => !stream.destroyed && !stream.closed && !stream.headersSent;
  const refuse = (status: number, message: string): void => {
    if (!waiting()) return;
    const trailers = { 'grpc-status': status, 'grpc-message': message };
    stream.respond({ ...REPLY_HEADERS, ...trailers }, { endStream: true });
  };
  const reply = (message: Uint8Array): void => {
    if (!waiting()) return;
    const prefix = Buffer.alloc(PREFIX_BYTES);
    prefix.writeUInt32BE(message.length, 1);
    stream.respond(REPLY_HEADERS, { waitForTrailers: true });
    stream.once('wantTrailers', () => stream.sendTrailers({ 'grpc-status': STATUS.ok }));
    stream.end(Buffer.concat([prefix, message]));
  };

  const method = methods.get(String(headers[':path']));
  if (!method) {
    refuse(STATUS.unimplemented, 'unknown method');
    return;
  }
  const chunks: Buffer[] = [];
  let size = 0;
  stream.on('data', (chunk: Buffer) => {
    size += chunk.length;
    if (size <= MAX_REQUEST_BYTES) chunks.push(chunk);
    else refuse(STATUS.resourceExhausted, 'the configuration is over the limit of 4 MiB');
  });
  stream.on('end', () => {
    const body = Buffer.concat(chunks);
    const length = size - PREFIX_BYTES;
    if (body.length < PREFIX_BYTES || body[0] !== 0 || body.readUInt32BE(1) !== length) {
      refuse(STATUS.internal, 'expected one uncompressed message');
      return;
    }
    const malformed = (): void => refuse(STATUS.internal, 'malformed message');
    method(body.subarray(PREFIX_BYTES)).then(reply, malformed);
  });
}
