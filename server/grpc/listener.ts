import { constants, createServer, type Http2Session } from "node:http2";
import type { NodeHandler } from "../http/http.js";

/** Node sets no limit, so one connection, with no credentials, could fill the memory. */
const callsPerConnection = 1_000;

interface Timeouts {
  /** How long a connection may be silent. */
  idleMs: number;
  /** How long a request may take to arrive. */
  requestMs: number;
}

/** A server of HTTP/2 without TLS, with the bounds that `node:http` has and `node:http2` lacks. */
export function createGrpcListener(handler: NodeHandler, { idleMs, requestMs }: Timeouts) {
  const server = createServer({ settings: { maxConcurrentStreams: callsPerConnection } }, handler);
  const connections = new Set<Http2Session>();
  // A health watch may be silent for days, so only the network can tell that its client has gone.
  server.on("connection", (socket) => socket.setKeepAlive(true, idleMs));
  server.on("session", (connection) => {
    connections.add(connection);
    connection.once("close", () => connections.delete(connection));
    connection.setTimeout(idleMs, () => connection.close());
  });
  server.on("stream", (stream) => {
    const timer = setTimeout(() => stream.state.remoteClose || stream.close(constants.NGHTTP2_CANCEL), requestMs);
    stream.once("close", () => clearTimeout(timer));
  });
  return {
    server,
    /** Tells each client to take new calls elsewhere. Those under way go on. */
    drain(): void {
      for (const connection of connections) connection.close();
    },
  };
}
