import { once } from "node:events";
import * as http from "node:http";
import type { AddressInfo, Server } from "node:net";
import { setTimeout as delay } from "node:timers/promises";
import { createGrpcListener } from "../grpc/listener.js";
import type { NodeHandler } from "../http/http.js";
import type { Sidecall } from "../sidecall.js";
import { throwUnlessFull } from "./database.js";
import { UsageError } from "./usage-error.js";

/** How long answers that are under way get to leave, once the runs are handed over. */
const drainMs = 2_000;
/** Longer than the idle time of common load balancers, which would otherwise reuse a connection as it closes. */
const idleMs = 75_000;

export const grpcPortHelp = `  --grpc-port N     Also listens on this port for gRPC: HTTP/2 without TLS, with health checks and reflection.`;

export interface Urls {
  url: string;
  grpcUrl: string | undefined;
}

interface Listening {
  host: string;
  port: number;
  grpcPort: number | undefined;
  handler: http.RequestListener;
  grpcHandler: NodeHandler;
  onListening(urls: Urls): void;
}

export function portsOf({ port, "grpc-port": grpcPort }: { port: string; "grpc-port"?: string }) {
  const ports = {
    port: portOf("--port", port),
    grpcPort: grpcPort === undefined ? undefined : portOf("--grpc-port", grpcPort),
  };
  if (ports.port && ports.port === ports.grpcPort) throw new UsageError("--grpc-port must differ from --port.");
  return ports;
}

function portOf(flag: string, text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65535) throw new UsageError(`${flag} takes a number from 0 to 65535.`);
  return Number(text);
}

/** Serves until SIGINT or SIGTERM, and then hands runs over and closes. A second signal ends the process at once. */
export async function serveUntilSignal(sidecall: Sidecall, listening: Listening): Promise<void> {
  const { host, port, grpcPort } = listening;
  const server = http.createServer({ keepAliveTimeout: idleMs }, listening.handler);
  const grpc = createGrpcListener(listening.grpcHandler, { idleMs, requestMs: server.requestTimeout });
  const signals = new AbortController();
  try {
    await sidecall.ready().catch(throwUnlessFull);
    const url = await listen(server, host, port, "--port");
    const grpcUrl = grpcPort === undefined ? undefined : await listen(grpc.server, host, grpcPort, "--grpc-port");
    const signalled = Promise.race(["SIGINT", "SIGTERM"].map((name) => once(process, name, signals)));
    listening.onListening({ url, grpcUrl });
    await signalled;
  } finally {
    signals.abort();
    const closed = Promise.all([server, grpc.server].map((each) => new Promise((resolve) => each.close(resolve))));
    grpc.drain();
    await sidecall.close();
    const sweeping = setInterval(() => server.closeIdleConnections(), 20);
    await Promise.race([closed, delay(drainMs)]);
    clearInterval(sweeping);
  }
}

async function listen(server: Server, host: string, port: number, flag: string): Promise<string> {
  await once(server.listen(port, host), "listening").catch((cause) => {
    const problem = cause.code === "EADDRINUSE" ? `Port ${port} is in use` : `Cannot listen (${cause.message})`;
    throw new Error(`${problem}. Choose another with ${flag}.`, { cause });
  });
  return `http://${host.includes(":") ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`;
}
