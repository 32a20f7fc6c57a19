import { Code, ConnectError, type ConnectRouter, type ContextValues, createConnectRouter } from "@connectrpc/connect";
import type { UniversalHandler, UniversalServerRequest } from "@connectrpc/connect/protocol";
import { compressionGzip } from "@connectrpc/connect-node";
import * as limits from "../../sdk/contract/limits.js";
import { errorResponse } from "./errors.js";
import type { Route } from "./http.js";

/** Says who is calling, or throws. It runs before the body is read, so a stranger cannot make the server parse anything. */
export type Admit = (request: UniversalServerRequest, address?: string) => Promise<ContextValues>;

export function createRouter(): ConnectRouter {
  return createConnectRouter({
    readMaxBytes: limits.requestBytes,
    acceptCompression: [compressionGzip],
    // A field that no limit counts would otherwise be stored with the message around it.
    binaryOptions: { readUnknownFields: false },
  });
}

export function rpcRoute(handler: UniversalHandler, admit: Admit): Route {
  return {
    methods: handler.allowedMethods,
    service: handler.service,
    async handle(request, address) {
      const response = await handler({ ...request, contextValues: await admit(request, address) });
      // No type that a cross-site form can send is accepted, which is what keeps cookies safe to authenticate with.
      if (response.status !== 415) return response;
      const base = handler.method.methodKind === "unary" ? "application/" : "application/connect+";
      const error = new ConnectError(`Content-Type must be ${base}json or ${base}proto`, Code.InvalidArgument);
      return errorResponse(request, error, 415);
    },
  };
}
