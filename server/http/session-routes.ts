import type { DescMethod } from "@bufbuild/protobuf";
import { MethodOptions_IdempotencyLevel } from "@bufbuild/protobuf/wkt";
import { Code, createContextValues } from "@connectrpc/connect";
import type { UniversalHandler, UniversalServerRequest } from "@connectrpc/connect/protocol";
import { SessionService } from "../../gen/ts/sidecall/v1/session_service_pb.js";
import * as limits from "../../sdk/contract/limits.js";
import { type Authenticate, type AuthenticateContext, checkedUser } from "../access/identity.js";
import { Budget } from "../budget.js";
import type { Runtime } from "../commands/command.js";
import { createLocalClient } from "../commands/local-client.js";
import { type SessionServiceImpl, userKey } from "../commands/service.js";
import { Refusal } from "../refusal.js";
import { type BodyRoom, smallBodyBytes } from "./body-room.js";
import { withCheckedBody } from "./checked-body.js";
import { type Endpoint, endpointRoute } from "./endpoint.js";
import { type FileMethod, withDownloadRoom, withNativeBase64 } from "./files.js";
import { createFloodGate } from "./flood-gate.js";
import type { Route } from "./http.js";
import { withLeanStream } from "./lean-stream.js";
import { type Admit, createRouter, rpcRoute } from "./rpc-routes.js";

/** With room for base64, which JSON needs. */
const fileBytes = Math.ceil(limits.attachmentBytes * 1.4);

const megabyte = 1024 * 1024;

/** Files have room of their own, so that a slow upload holds up no message. */
interface Rooms {
  files: BodyRoom;
  commands: BodyRoom;
  downloads: Budget;
}

/** The routes that act as a user: SessionService, and the endpoints of other protocols. */
export function sessionRoutes(
  { service, runtime }: { service: SessionServiceImpl; runtime: Runtime },
  endpoints: Record<string, Endpoint>,
  authenticate: Authenticate,
  context: AuthenticateContext,
): [string, Route][] {
  const { clock } = runtime;
  const rooms = {
    files: { budget: new Budget(64 * megabyte, 16 * megabyte), maxBytes: fileBytes, clock },
    commands: { budget: new Budget(64 * megabyte, 8 * megabyte), maxBytes: limits.requestBytes, clock },
    downloads: new Budget(64 * megabyte, 16 * megabyte),
  };
  const pass = createFloodGate(clock);

  async function userOf({ url, method, header }: UniversalServerRequest, address?: string) {
    const user = await authenticate(new Request(url, { method, headers: header }), context);
    if (!user) throw new Refusal("the request was not authenticated", Code.Unauthenticated);
    const checked = { ...checkedUser(user), address };
    await pass(checked);
    return checked;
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
      const handler = handlerOf(service, method, rooms);
      return [handler.requestPath, rpcRoute(handler, admit)] as const;
    }),
    ...Object.entries(endpoints).map(
      ([path, endpoint]) => [path, endpointRoute(endpoint, clientFor, rooms.commands, runtime.report)] as const,
    ),
  ];
  return routes.map(([path, route]) => [path, { ...route, isForPages: true }]);
}

function handlerOf(
  service: SessionServiceImpl,
  method: DescMethod,
  { files, commands, downloads }: Rooms,
): UniversalHandler {
  const { subscribe, uploadAttachment, uploadAttachmentPart, getAttachment } = SessionService.method;
  // A read carries only ids, and may come compressed in a URL, where its fields are not counted.
  const isRead = method.idempotency === MethodOptions_IdempotencyLevel.NO_SIDE_EFFECTS;
  const forParts = { ...files, maxBytes: limits.requestBytes };
  const room = method === uploadAttachment ? files : method === uploadAttachmentPart ? forParts : commands;
  const options = { readMaxBytes: isRead ? smallBodyBytes : room.maxBytes };
  const plain = (method: DescMethod, implementation: unknown): UniversalHandler =>
    createRouter().rpc(method as never, implementation as never, options).handlers[0] as UniversalHandler;
  const implementation = service[method.localName as keyof SessionServiceImpl];
  const handler =
    method === uploadAttachment || method === getAttachment
      ? withNativeBase64(method, implementation as FileMethod, plain)
      : plain(method, implementation);
  if (method === subscribe) return withLeanStream(handler, subscribe, service.subscribe);
  if (method === getAttachment) return withDownloadRoom(handler, downloads, files.maxBytes);
  return isRead ? handler : withCheckedBody(handler, room);
}
