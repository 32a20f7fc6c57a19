import type { DescMethod } from "@bufbuild/protobuf";
import { Code, createContextKey, createContextValues, type HandlerContext } from "@connectrpc/connect";
import { EventService } from "../../gen/ts/sidecall/admin/v1/event_service_pb.js";
import { HandoffService } from "../../gen/ts/sidecall/admin/v1/handoff_service_pb.js";
import { InspectService } from "../../gen/ts/sidecall/admin/v1/inspect_service_pb.js";
import { KeyService } from "../../gen/ts/sidecall/admin/v1/key_service_pb.js";
import { UserService } from "../../gen/ts/sidecall/admin/v1/user_service_pb.js";
import { liveKey } from "../access/authenticate-keys.js";
import { bearerOf } from "../access/identity.js";
import type { KeyRing } from "../access/keys.js";
import type { Runtime } from "../commands/command.js";
import { safeError } from "../commands/safe-error.js";
import type { Route } from "../http/http.js";
import { type Admit, createRouter, rpcRoute } from "../http/rpc-routes.js";
import { Refusal } from "../refusal.js";
import { checkAccess } from "./access.js";
import type { Activity } from "./activity.js";
import type { Admin } from "./admin.js";

type Handlers = typeof import("./handlers.js");

const adminKey = createContextKey<Admin | undefined>(undefined);

/** The admin services. The app's `authenticate` has no say here: only a management token opens them. */
export function adminRoutes(runtime: Runtime, keys: KeyRing, activity: Activity): [string, Route][] {
  const admitTo =
    (method: DescMethod): Admit =>
    async ({ header }) => {
      const token = bearerOf(header);
      if (!token) throw new Refusal("send a management token as Authorization: Bearer", Code.Unauthenticated);
      const key = await liveKey({ findKey: keys.find }, token);
      if (key.kind !== "management") throw new Refusal("this needs a management token", Code.PermissionDenied);
      checkAccess(key.access, method);
      const admin = { runtime, keys, activity, keyId: key.id, tenantId: key.tenantId || undefined };
      return createContextValues().set(adminKey, admin);
    };

  function unary<Request, Response>(
    pick: (all: Handlers) => (admin: Admin, request: Request, signal: AbortSignal) => Promise<Response>,
  ) {
    return async (request: Request, { values, signal }: HandlerContext): Promise<Response> => {
      try {
        const handle = pick(await import("./handlers.js"));
        return await handle(values.get(adminKey) as Admin, request, signal);
      } catch (error) {
        throw safeError(error, runtime.report);
      }
    };
  }

  function stream<Request, Response>(
    pick: (all: Handlers) => (admin: Admin, request: Request, signal: AbortSignal) => AsyncIterable<Response>,
  ) {
    return async function* (request: Request, { values, signal }: HandlerContext): AsyncIterable<Response> {
      try {
        const handle = pick(await import("./handlers.js"));
        yield* handle(values.get(adminKey) as Admin, request, signal);
      } catch (error) {
        // A reader that goes away is thrown into the generator, and is no fault.
        if (!signal.aborted) throw safeError(error, runtime.report);
      }
    };
  }

  const { handlers } = createRouter()
    .service(KeyService, {
      createKey: unary((all) => all.createKey),
      listKeys: unary((all) => all.listKeys),
      getOwnKey: unary((all) => all.getOwnKey),
      revokeKey: unary((all) => all.revokeKey),
    })
    .service(EventService, { listEvents: unary((all) => all.listEvents) })
    .service(HandoffService, {
      listHandoffs: unary((all) => all.listHandoffs),
      takeOver: unary((all) => all.takeOver),
      renewHold: unary((all) => all.renewHold),
      reply: unary((all) => all.reply),
      handBack: unary((all) => all.handBack),
    })
    .service(UserService, {
      exportUser: stream((all) => all.exportUser),
      deleteUser: unary((all) => all.deleteUser),
    })
    .service(InspectService, {
      listAgents: unary((all) => all.listAgents),
      findSessions: unary((all) => all.findSessions),
      watchSession: stream((all) => all.watchSession),
      getPrompt: unary((all) => all.getPrompt),
      exportSession: stream((all) => all.exportSession),
      getActivity: unary((all) => all.getActivity),
    });
  return handlers.map((handler) => [handler.requestPath, rpcRoute(handler, admitTo(handler.method))]);
}
