// Trust: none. Whoever reaches a port can make us hold memory before any credential is checked. Each
// connection and request is charged what it could come to hold, so a flood is turned away before the
// container's limit ends the process and every session in it. Room is made by dropping connections
// that have never authenticated, so a flood cannot keep newcomers out or push out those who have.
import type { EventEmitter } from 'node:events';
import type { Socket } from 'node:net';
import { totalmem } from 'node:os';
import type { Logger } from '../../core/log.js';
import type { Request } from './http.js';

const KIB = 1024;
/** TLS state, a read buffer, and the largest headers. */
export const CONNECTION_BYTES = 192 * KIB;
/** Beside its headers and body. It covers the stream that the proxy opens upstream. */
const REQUEST_BYTES = 32 * KIB;
/** What a header's name or value costs beside its text, which is held more than once. */
const FIELD_BYTES = 160;
/** The most of a body that is buffered for a handler, by HTTP/2's window or by `readBody`. */
const BODY_WINDOW_BYTES = 64 * KIB;
/** Room for 20,000 connections, which is the most that a listener takes. */
const MAX_BYTES = 20_000 * CONNECTION_BYTES;
/** A caller who is signing in needs no more than this of time, and of memory. */
const SIGN_IN_MS = 3000;
const SIGN_IN_BYTES = 2 * CONNECTION_BYTES;
const WARN_EVERY_MS = 10_000;

/** A share of the container's memory limit, or failing that of the machine's memory. */
export function shareOfMemory(share: number): number {
  return Math.min(MAX_BYTES, share * Math.min(totalmem(), process.constrainedMemory() || Infinity));
}

/** What a request costs without its body, when its connection holds other requests too. */
export function headerBytes({ rawHeaders }: Request): number {
  return rawHeaders.reduce((sum, text) => sum + 3 * text.length + FIELD_BYTES, REQUEST_BYTES);
}

/** A body is held twice for a moment: as it was read, and as it was joined or decrypted. */
export function bodyBytes({ headers }: Request): number {
  return 2 * Math.min(BODY_WINDOW_BYTES, Number(headers['content-length']) || Infinity);
}

interface Connection {
  readonly socket: Socket;
  readonly acceptedAtMs: number;
  /** What it and its requests are charged. Zero once it has closed. */
  bytes: number;
  /** Its listener's connections that have never authenticated. */
  readonly unauthenticated: Set<Connection>;
}

/** Leads from a TLS socket, an HTTP/2 session or a plain socket to the connection that carries it. */
const connections = new WeakMap<object, Connection>();

function connectionOf(request: Request): Connection | undefined {
  const carrier = 'stream' in request ? request.stream.session : request.socket;
  return carrier && connections.get(carrier);
}

/** Spares the connection of a request that had a good credential from being dropped in a flood. */
export function markAuthenticated(request: Request): void {
  const connection = connectionOf(request);
  connection?.unauthenticated.delete(connection);
}

/** The memory that the callers of one listener may hold between them. */
export class Allowance {
  readonly #total: number;
  readonly #logger: Logger;
  readonly #byAddress = new Map<string, Connection>();
  /** Oldest first. */
  readonly #unauthenticated = new Set<Connection>();
  #held = 0;
  #warnedAtMs = Number.NEGATIVE_INFINITY;

  constructor(totalBytes: number, logger: Logger) {
    this.#total = totalBytes;
    this.#logger = logger;
  }

  /** Charges a new TCP connection until it closes, or closes it if there is no room. */
  accept(socket: Socket): void {
    const address = addressOf(socket);
    const connection = {
      socket,
      acceptedAtMs: performance.now(),
      bytes: 0,
      unauthenticated: this.#unauthenticated,
    };
    // A socket that has already been reset has no address.
    if (!socket.remotePort || !this.#charge(connection, CONNECTION_BYTES))
      return void socket.destroy();
    // The client has reused its port, so an earlier connection from there is dead.
    const earlier = this.#byAddress.get(address);
    if (earlier) this.#drop(earlier);
    connections.set(socket, connection);
    this.#byAddress.set(address, connection);
    this.#unauthenticated.add(connection);
    socket.once('close', () => {
      this.#drop(connection);
      if (this.#byAddress.get(address) === connection) this.#byAddress.delete(address);
    });
  }

  /** Node links neither a TLS socket nor a session to its TCP socket, so their addresses are matched. */
  attach(carrier: object, socket: Socket): void {
    const connection = this.#byAddress.get(addressOf(socket));
    if (connection) connections.set(carrier, connection);
  }

  /** Charges `bytes` until `holder` closes. False if there is no room, and then nothing is charged. */
  admit(request: Request, holder: EventEmitter, bytes: number): boolean {
    const connection = connectionOf(request);
    if (!connection?.bytes) return false;
    // Some servers ask for no credential, so a connection that is put to use counts as new. One that
    // still holds an earlier request does not, or stalled requests could keep each other alive.
    if (connection.bytes === CONNECTION_BYTES && this.#unauthenticated.delete(connection)) {
      this.#unauthenticated.add(connection);
    }
    if (!this.#charge(connection, bytes)) return false;
    holder.once('close', () => {
      if (connection.bytes === 0) return;
      connection.bytes -= bytes;
      this.#held -= bytes;
    });
    return true;
  }

  dropAll(): void {
    for (const connection of this.#byAddress.values()) this.#drop(connection);
  }

  #charge(connection: Connection, bytes: number): boolean {
    while (this.#held + bytes > this.#total) {
      this.#warn();
      const victim = this.#victimFor(connection);
      if (!victim) return false;
      this.#drop(victim);
    }
    connection.bytes += bytes;
    this.#held += bytes;
    return true;
  }

  /**
   * The oldest connection that has never authenticated. One such connection can push out only older
   * ones. Requests are far cheaper to send than handshakes, so it cannot use a pile of them to push
   * out a caller who is still signing in.
   */
  #victimFor(connection: Connection): Connection | undefined {
    const isPiling = connection.bytes > SIGN_IN_BYTES && this.#unauthenticated.has(connection);
    const newSinceMs = performance.now() - SIGN_IN_MS;
    for (const other of this.#unauthenticated) {
      if (other === connection) break;
      const isSigningIn = other.acceptedAtMs > newSinceMs && other.bytes <= SIGN_IN_BYTES;
      if (!(isPiling && isSigningIn)) return other;
    }
    return undefined;
  }

  #drop(connection: Connection): void {
    this.#held -= connection.bytes;
    connection.bytes = 0;
    this.#unauthenticated.delete(connection);
    connection.socket.destroy();
  }

  #warn(): void {
    const now = performance.now();
    if (now - this.#warnedAtMs < WARN_EVERY_MS) return;
    this.#warnedAtMs = now;
    const allowanceMib = Math.round(this.#total / KIB ** 2);
    this.#logger.warn('callers turned away', { reason: 'listener-full', allowanceMib });
  }
}

function addressOf({ remoteAddress, remotePort, localAddress }: Socket): string {
  return `${remoteAddress} ${remotePort} ${localAddress}`;
}
