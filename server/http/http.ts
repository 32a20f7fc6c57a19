import type { IncomingMessage, ServerResponse } from "node:http";
import type { Http2ServerRequest, Http2ServerResponse } from "node:http2";
import type { DescService } from "@bufbuild/protobuf";
import { Code, ConnectError } from "@connectrpc/connect";
import {
  type UniversalServerRequest,
  type UniversalServerResponse,
  universalServerRequestFromFetch,
  universalServerResponseToFetch,
} from "@connectrpc/connect/protocol";
import { contentTypeRegExp } from "@connectrpc/connect/protocol-grpc";
import { universalRequestFromNodeRequest, universalResponseToNodeResponse } from "@connectrpc/connect-node";
import type { AddressOf } from "../access/address.js";
import type { Clock } from "../clock.js";
import { safeError } from "../commands/safe-error.js";
import type { Report } from "../diagnostics.js";
import { shuttingDown } from "../refusal.js";
import type { Cors } from "./cors.js";
import { errorResponse } from "./errors.js";
import { createOutflows } from "./outflow.js";
import { withParsedBody } from "./parsed-body.js";
import { discardable } from "./unread-body.js";
import { startStream, writeStream } from "./write-stream.js";

/** For `http.createServer`, or as middleware: a request that is not Sidecall's goes to `next`, or else gets 404. */
export type NodeHandler = (
  request: IncomingMessage | Http2ServerRequest,
  response: ServerResponse | Http2ServerResponse,
  next?: () => void,
) => void;

export interface FetchHandler {
  /** `address` is the IP address of the other end of the connection, by which visitors are limited. */
  (request: Request, connection: { address: string | null | undefined }): Promise<Response>;
  /** A host may pass a second argument of its own, which is ignored. */
  (request: Request): Promise<Response>;
}

export interface Reply extends UniversalServerResponse {
  /** The body may stay open for long. It will not change the headers, and no trailer follows it. */
  isPlainStream?: boolean;
  /** The body has waited for room in a budget, so a slow reader need not be cut off to make room. */
  isBudgeted?: boolean;
  /** Gives back the room that it holds. Called once its body has been sent, or given up. */
  onEnd?(): void;
}

export interface Route {
  methods: readonly string[];
  /** The service that it is a method of, if any. */
  service?: DescService;
  /** Whether pages on the allowed origins may call it. */
  isForPages?: boolean;
  /** `address` is the caller's network, where that is known. */
  handle(request: UniversalServerRequest, address?: string): Promise<Reply>;
}

export interface HttpOptions {
  /** By path under the prefix. */
  routes: ReadonlyMap<string, Route>;
  /** Routes that an app may have too, so they get only the requests that have no `next` to go to. */
  fallbacks: ReadonlyMap<string, Route>;
  prefix: string;
  clock: Clock;
  cors: Cors;
  addressOf: AddressOf;
  isClosed(): boolean;
  report: Report;
}

/** In Node, a Request's signal no longer aborts once the Request has been collected, and a host need not keep it. */
const requestsInUse = new WeakMap<AbortSignal, Request>();

function isGrpc({ httpVersionMajor, headers }: IncomingMessage | Http2ServerRequest): boolean {
  return httpVersionMajor === 2 && contentTypeRegExp.test(headers["content-type"] ?? "");
}

/** Serves the routes over HTTP. The handlers only adapt their platform to `serve`. */
export function createHandlers(options: HttpOptions): { node: NodeHandler; fetch: FetchHandler } {
  const { routes, fallbacks, prefix, cors, addressOf, isClosed, report } = options;
  const watch = createOutflows(options.clock);
  const underPrefix = (path = ""): string =>
    path.startsWith(prefix) ? (path.slice(prefix.length).split("?")[0] ?? "") : "";

  async function answer(route: Route | undefined, request: UniversalServerRequest, address?: string) {
    const refuse = (message: string, code: Code, status?: number): UniversalServerResponse =>
      errorResponse(request, new ConnectError(message, code), status);
    if (!route)
      return refuse(
        `no such method: they are like ${prefix}/sidecall.v1.SessionService/SendMessage`,
        Code.Unimplemented,
        404,
      );
    if (isClosed()) throw shuttingDown();
    if (!route.methods.includes(request.method)) return refuse(`use ${route.methods[0]}`, Code.Unimplemented, 405);
    return route.handle(request, address);
  }

  async function serve(route: Route | undefined, given: UniversalServerRequest, address?: string) {
    const { request, discard } = discardable(given);
    let allowing: Record<string, string> | undefined;
    let response: Reply;
    try {
      const verdict = route?.isForPages ? await cors(request) : {};
      allowing = verdict.headers;
      if (verdict.refusal) throw verdict.refusal;
      response = allowing && request.method === "OPTIONS" ? { status: 204 } : await answer(route, request, address);
    } catch (error) {
      response = errorResponse(request, safeError(error, report));
    }
    // HTTP/2 can end one request and keep the connection.
    if (response.status >= 400 && request.httpVersion !== "2.0") discard();
    const header = response.header ?? new Headers();
    for (const [name, value] of Object.entries(allowing ?? {})) header.set(name, value);
    if (!header.has("Cache-Control")) {
      header.set("Cache-Control", "no-store, no-transform");
      // Tells nginx to pass a stream on as it comes.
      header.set("X-Accel-Buffering", "no");
    }
    return { ...response, header };
  }

  return {
    node(request, response, next) {
      // Express takes the path that a handler is mounted at out of `url`.
      const { url, originalUrl = url } = request as { url?: string; originalUrl?: string };
      // Most gRPC clients have no way to give a prefix.
      const paths = [underPrefix(originalUrl), underPrefix(url), (isGrpc(request) && url) || ""];
      const routeIn = (table: typeof routes) => paths.map((path) => table.get(path)).find(Boolean);
      const route = routeIn(routes) ?? (next ? undefined : routeIn(fallbacks));
      if (!route && next) return next();
      const respond = async (): Promise<void> => {
        let universal = universalRequestFromNodeRequest(request, response, undefined, undefined);
        // The usual iterator leaves its listeners on the request, which lasts as long as a stream does.
        universal.body = request.iterator({ destroyOnReturn: false });
        // The client may have left while the app's middleware was at work, and then no event is still to come.
        if (request.socket.destroyed) universal.signal = AbortSignal.abort();
        if (originalUrl && originalUrl !== url) universal.url = new URL(originalUrl, universal.url).href;
        if (request.readableDidRead) universal = withParsedBody(universal, (request as { body?: unknown }).body);
        const address = addressOf(universal.header, request.socket.remoteAddress);
        const reply = await serve(route, universal, address);
        reply.body = watch(reply, universal.signal, () => response.destroy());
        if (!reply.isPlainStream || !reply.body) return universalResponseToNodeResponse(reply, response);
        // Not awaited, so that an open stream does not keep the request alive.
        void writeStream(reply.body, startStream(reply, response as ServerResponse), universal.signal);
      };
      // The client has gone, or sent a Host that makes no URL.
      respond().catch(() => response.destroy());
    },
    async fetch(request: Request, connection?: { address?: unknown }) {
      const route = routes.get(underPrefix(new URL(request.url).pathname));
      const { url, method, signal, bodyUsed } = request;
      requestsInUse.set(signal, request);
      let universal = universalServerRequestFromFetch(bodyUsed ? new Request(url, { method }) : request, {});
      universal.header = new Headers(request.headers);
      // Compression is left to the host: Next.js drops a response's Content-Encoding, and sends the bytes as they are.
      universal.header.delete("Accept-Encoding");
      if (bodyUsed) universal = withParsedBody(universal, undefined);
      // Bun passes its server, whose `address` is an object and so counts as none.
      const address = addressOf(universal.header, connection?.address);
      const reply = await serve(route, universal, address);
      return universalServerResponseToFetch({ ...reply, body: watch(reply, signal) });
    },
  };
}
