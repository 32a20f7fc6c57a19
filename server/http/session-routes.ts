import type { DescMethod } from "@bufbuild/protobuf";
import { MethodOptions_IdempotencyLevel } from "@bufbuild/protobuf/wkt";
import { Code, createContextValues } from "@connectrpc/connect";
import type { UniversalHandler, UniversalServerRequest } from "@connectrpc/connect/protocol";
import { SessionService } from "../../gen/ts/sidecall/v1/session_service_pb.js";
import * as limits from "../../sdk/contract/limits.js";
import { type Authenticate, type AuthenticateContext, checkedUser } from "../access/identity.js";
import type { Runtime } from "../commands/command.js";
import { createLocalClient } from "../commands/local-client.js";
import { type SessionServiceImpl, userKey } from "../commands/service.js";
import { Refusal } from "../refusal.js";
import { smallBodyBytes, withCheckedBody } from "./checked-body.js";
import { type Endpoint, endpointRoute } from "./endpoint.js";
import type { Route } from "./http.js";
import { withLeanStream } from "./lean-stream.js";
import { type Admit, createRouter, rpcRoute } from "./rpc-routes.js";

/** With room for base64, which JSON needs. */
const uploadBytes = Math.ceil(limits.attachmentBytes * 1.4);

/** The routes that act as a user: SessionService, and the endpoints of other protocols. */
export function sessionRoutes(
  { service, runtime }: { service: SessionServiceImpl; runtime: Runtime },
  endpoints: Record<string, Endpoint>,
  authenticate: Authenticate,
  context: AuthenticateContext,
): [string, Route][] {
  async function userOf({ url, method, header }: UniversalServerRequest, address?: string) {
    const user = await authenticate(new Request(url, { method, headers: header }), context);
    if (!user) throw new Refusal("the request was not authenticated", Code.Unauthenticated);
    return { ...checkedUser(user), address };
  }

  const admit: Admit = async (request, address) => createContextValues().set(userKey, await userOf(request, address));
  const clientFor = async (request: UniversalServerRequest, address?: string) => {
    const user = await userOf(request, address);
    // Reading the body is work, whatever the endpoint then does with it.
    await runtime.limiter.take("commandsPerMinute", user);
    return { user, client: createLocalClient(service, user) };
  };
  const routes = [
    ...SessionService.methods.map((method) => {
      const handler = handlerOf(service, method);
      return [handler.requestPath, rpcRoute(handler, admit)] as const;
    }),
    ...Object.entries(endpoints).map(
      ([path, endpoint]) => [path, endpointRoute(endpoint, clientFor, runtime.report)] as const,
    ),
  ];
  return routes.map(([path, route]) => [path, { ...route, isForPages: true }]);
}

function handlerOf(service: SessionServiceImpl, method: DescMethod): UniversalHandler {
  const { subscribe, uploadAttachment } = SessionService.method;
  // A read carries only ids, and may come compressed in a URL, where its fields are not counted.
  const isRead = method.idempotency === MethodOptions_IdempotencyLevel.NO_SIDE_EFFECTS;
  const readMaxBytes = isRead ? smallBodyBytes : method === uploadAttachment ? uploadBytes : limits.requestBytes;
  const implementation = service[method.localName as keyof SessionServiceImpl];
  const [handler] = createRouter().rpc(method as never, implementation as never, { readMaxBytes }).handlers as [
    UniversalHandler,
  ];
  if (method === subscribe) return withLeanStream(handler, subscribe, service.subscribe);
  return isRead ? handler : withCheckedBody(handler, readMaxBytes);
}
