import type { ServerResponse } from "node:http";
import type { Http2ServerResponse } from "node:http2";
import { parseArgs } from "node:util";
import type { NodeHandler } from "../http/http.js";
import { createSidecall, type Sidecall } from "../sidecall.js";
import { StoreFull } from "../store/store.js";
import { configFlags, configHelp, loadConfig } from "./config.js";
import { grpcPortHelp, portsOf, serveUntilSignal, type Urls } from "./listen.js";

export const serveHelp = `sidecall serve [--config FILE] [--db FILE] [--port N] [--grpc-port N] [--host ADDRESS]

${configHelp}
  --port N          Defaults to $PORT, or else 8080. 0 takes any free one.
${grpcPortHelp}
  --host ADDRESS    Defaults to 127.0.0.1. Give 0.0.0.0 to take connections from other machines.

It logs lines of JSON to standard output. GET /healthz answers while the process lives, and GET /readyz while the
database can be used. SIGTERM hands runs over to the next server, and exits with 0.`;

export async function serve(args: string[]): Promise<void> {
  const { values } = parseArgs({
    args,
    options: {
      ...configFlags,
      port: { type: "string", default: process.env.PORT || "8080" },
      "grpc-port": { type: "string" },
      host: { type: "string", default: "127.0.0.1" },
    },
  });
  const ports = portsOf(values);
  const options = await loadConfig(values);
  const sidecall = createSidecall({ logger: { error: console.log }, ...options });
  const onListening = (urls: Urls): void => log("listening", { ...urls, agents: Object.keys(options.agents) });
  const handler = handlerOf(sidecall, options.prefix);
  const host = values.host || "127.0.0.1";
  await serveUntilSignal(sidecall, { host, ...ports, handler, grpcHandler: handler, onListening });
  log("stopped");
}

function handlerOf(sidecall: Sidecall, prefix = ""): NodeHandler {
  return (request, response) => {
    // The query may hold a whole request, and is never logged.
    const path = request.url?.split("?")[0];
    const answer = (status: number, text: string): unknown =>
      (response as ServerResponse)
        .writeHead(status, { "Content-Type": "text/plain", "Cache-Control": "no-store" })
        .end(`${text}\n`);
    if (path === "/healthz") return answer(200, "ok");
    if (path === "/readyz") {
      return sidecall.ready().then(
        () => answer(200, "ready"),
        (error) => answer(503, error instanceof StoreFull ? "the disk is full" : "the database cannot be used"),
      );
    }
    if (path === "/grpc.health.v1.Health/Check") return sidecall.node(request, response);
    const started = performance.now();
    response.on("close", () => {
      const ms = Math.round(performance.now() - started);
      // To HTTP, a gRPC error is a success.
      const code = (response as Partial<Http2ServerResponse>).stream?.sentTrailers?.["grpc-status"];
      const statuses = { status: response.statusCode, grpcStatus: code && Number(code) };
      log("request", { method: request.method, path: path?.slice(0, 200), ...statuses, ms });
    });
    sidecall.node(request, response, () => {
      // A proxy may have taken the prefix off.
      request.url = `/${prefix}/`.replace(/\/+/g, "/").slice(0, -1) + request.url;
      sidecall.node(request, response);
    });
  };
}

function log(event: string, fields: object = {}): void {
  console.log(JSON.stringify({ level: "info", time: new Date(), source: "sidecall", event, ...fields }));
}
