// The only file of the client that pulls descriptors and the protobuf runtime into a bundle.
import { type CallOptions, makeAnyClient } from "@connectrpc/connect";
import { createConnectTransport } from "@connectrpc/connect-web";
import { unpackSessionService } from "../../gen/ts/sidecall/v1/session_service_packed.js";
import type { JsonObject } from "../contract/schema.js";
import type { SessionStub, StubOptions } from "./api.js";

export function createConnectStub(baseUrl: string, credentials: RequestCredentials | undefined): SessionStub {
  const over = (send = fetch) =>
    createConnectTransport({
      baseUrl,
      useBinaryFormat: true,
      // With connect-web's "error", Node 20's fetch stops heeding its signal after a garbage collection.
      fetch: (input, init) => send(input, { ...init, credentials, redirect: "manual" }),
    });
  // `createClient` does this too, but adds 0.7 kB of gzip for kinds of call that the service does not have.
  return makeAnyClient(unpackSessionService(), (method) => {
    if (method.methodKind === "unary") {
      return async (request: JsonObject, { signal, timeoutMs, headers, fetch }: StubOptions = {}) =>
        (await over(fetch).unary(method, signal, timeoutMs, headers, request)).message;
    }
    return async function* (request: JsonObject, { signal, timeoutMs, headers }: CallOptions = {}) {
      yield* (await over().stream(method, signal, timeoutMs, headers, only(request))).message;
    };
  }) as SessionStub;
}

async function* only<Value>(value: Value): AsyncGenerator<Value> {
  yield value;
}
