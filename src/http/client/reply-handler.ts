import { type ClientHttp2Stream, constants } from 'node:http2';
import type { Duplex } from 'node:stream';

export type ReplyHeaders = Record<string, string | string[] | undefined>;

/** The part of undici's controller that an HTTP/2 stream can stand in for. */
export interface Controller {
  pause(): void;
  resume(): void;
  abort(reason: Error): void;
}

/** undici's DispatchHandler, narrowed so that one handler serves both versions of HTTP. */
export interface ReplyHandler {
  onRequestStart(controller: Controller): void;
  onResponseStart(controller: Controller, status: number, headers: ReplyHeaders): void;
  onResponseData(controller: Controller, chunk: Buffer): void;
  onResponseEnd(): void;
  onResponseError(controller: unknown, error: Error): void;
  onRequestUpgrade(
    controller: Controller,
    status: number,
    headers: ReplyHeaders,
    socket: Duplex,
  ): void;
}

/** Feeds an HTTP/2 reply to `handler`. Only a reply that arrived whole is reported as ended. */
export function readStream(stream: ClientHttp2Stream, handler: ReplyHandler): void {
  let failure: Error | undefined;
  let started = false;
  const controller: Controller = {
    pause: () => stream.pause(),
    resume: () => stream.resume(),
    abort(reason) {
      failure = reason;
      // Unread data would keep a closed stream, and its place on the connection, for ever.
      stream.resume().close(constants.NGHTTP2_CANCEL);
    },
  };
  stream.on('error', (error) => {
    failure ??= error;
  });
  stream.on('response', (headers) => {
    try {
      handler.onResponseStart(controller, Number(headers[':status']), headers as ReplyHeaders);
      started = true;
      stream.on('data', (chunk: Buffer) => handler.onResponseData(controller, chunk));
    } catch (error) {
      stream.destroy(error as Error);
    }
  });
  stream.on('close', () => {
    const whole = started && stream.readableEnded && stream.rstCode === constants.NGHTTP2_NO_ERROR;
    if (whole && !failure) handler.onResponseEnd();
    else handler.onResponseError(controller, failure ?? new Error('the server reset the stream'));
  });
  handler.onRequestStart(controller);
}
