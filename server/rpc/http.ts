import type { IncomingMessage, ServerResponse } from "node:http";
import type { Http2ServerRequest, Http2ServerResponse } from "node:http2";
import { Code, ConnectError, createConnectRouter, createContextValues } from "@connectrpc/connect";
import {
  type UniversalHandler,
  type UniversalServerRequest,
  type UniversalServerResponse,
  universalServerRequestFromFetch,
  universalServerResponseToFetch,
} from "@connectrpc/connect/protocol";
import { codeToHttpStatus, errorToJsonBytes } from "@connectrpc/connect/protocol-connect";
import * as grpc from "@connectrpc/connect/protocol-grpc";
import * as grpcWeb from "@connectrpc/connect/protocol-grpc-web";
import {
  compressionGzip,
  universalRequestFromNodeRequest,
  universalResponseToNodeResponse,
} from "@connectrpc/connect-node";
import { SessionService } from "../../gen/ts/sidecall/v1/session_service_pb.js";
import { limits } from "../../sdk/contract/limits.js";
import { type Authenticate, checkUser } from "../access/identity.js";
import type { Report } from "../diagnostics.js";
import { withLeanStream } from "./lean-stream.js";
import { type SessionServiceImpl, userKey } from "./service.js";

/** For `http.createServer`, or as middleware: a request that is not Sidecall's goes to `next`, or else gets 404. */
export type NodeHandler = (
  request: IncomingMessage | Http2ServerRequest,
  response: ServerResponse | Http2ServerResponse,
  next?: () => void,
) => void;

export type FetchHandler = (request: Request) => Promise<Response>;

export interface HttpOptions {
  service: SessionServiceImpl;
  authenticate: Authenticate;
  prefix: string;
  isClosed(): boolean;
  report: Report;
}

/** Serves the service over HTTP. Both handlers are thin: all that they do is in `serve`. */
export function createHandlers(options: HttpOptions): { node: NodeHandler; fetch: FetchHandler } {
  const { service, authenticate, prefix, isClosed, report } = options;
  const router = createConnectRouter({ readMaxBytes: limits.requestBytes, acceptCompression: [compressionGzip] });
  const { subscribe } = SessionService.method;
  const handlers = new Map(
    router
      .service(SessionService, service)
      .handlers.map((each) => [
        prefix + each.requestPath,
        each.method === subscribe ? withLeanStream(each, subscribe, service.subscribe) : each,
      ]),
  );

  async function answer(handler: UniversalHandler | undefined, request: UniversalServerRequest) {
    if (!handler)
      return refusal(request, Code.Unimplemented, `no such method under ${prefix}/${SessionService.typeName}/`, 404);
    if (isClosed()) return refusal(request, Code.Unavailable, "the server is shutting down");
    if (!handler.allowedMethods.includes(request.method)) return refusal(request, Code.Unimplemented, "use POST", 405);
    // Before the body is read, so that a stranger cannot make the server inflate or parse anything.
    const user = await authenticate(new Request(request.url, { method: request.method, headers: request.header }));
    if (!user) return refusal(request, Code.Unauthenticated, "the request was not authenticated");
    checkUser(user);
    const response = await handler({ ...request, contextValues: createContextValues().set(userKey, user) });
    // No type that a cross-site form can send is accepted, which is what keeps cookies safe to authenticate with.
    if (response.status === 415) return refusal(request, Code.InvalidArgument, wrongType(handler), 415);
    return response;
  }

  async function serve(handler: UniversalHandler | undefined, request: UniversalServerRequest) {
    const response = await answer(handler, request).catch((error) => {
      const errorId = report("Authenticating or reading a request failed", error);
      return refusal(request, Code.Internal, `internal error ${errorId}; the server's log has the cause`);
    });
    const header = response.header ?? new Headers();
    header.set("Cache-Control", "no-store, no-transform");
    // Tells nginx to pass a stream on as it comes.
    header.set("X-Accel-Buffering", "no");
    return { ...response, header };
  }

  return {
    node(request, response, next) {
      const handler = handlers.get(request.url?.split("?")[0] ?? "");
      if (!handler && next) return next();
      const respond = async (): Promise<void> => {
        const universal = universalRequestFromNodeRequest(request, response, undefined, undefined);
        await universalResponseToNodeResponse(await serve(handler, universal), response);
      };
      // The client has gone, or sent a Host that makes no URL.
      respond().catch(() => response.destroy());
    },
    async fetch(request) {
      const handler = handlers.get(new URL(request.url).pathname);
      return universalServerResponseToFetch(await serve(handler, universalServerRequestFromFetch(request, {})));
    },
  };
}

function wrongType({ method }: UniversalHandler): string {
  const base = method.methodKind === "unary" ? "application/" : "application/connect+";
  return `Content-Type must be ${base}json or ${base}proto`;
}

/** An error in the request's own protocol. A Connect stream reads its code from the HTTP status. */
function refusal(
  request: UniversalServerRequest,
  code: Code,
  message: string,
  status = codeToHttpStatus(code),
): UniversalServerResponse {
  const error = new ConnectError(message, code);
  const type = request.header.get("Content-Type") ?? "";
  const header = new Headers({ "Content-Type": type });
  if (grpc.parseContentType(type)) return { status: 200, header, trailer: grpc.setTrailerStatus(new Headers(), error) };
  if (grpcWeb.parseContentType(type)) return { status: 200, header: grpc.setTrailerStatus(header, error) };
  async function* body(): AsyncGenerator<Uint8Array> {
    yield errorToJsonBytes(error, undefined);
  }
  return { status, header: new Headers({ "Content-Type": "application/json" }), body: body() };
}
