import { Code, createContextKey, createContextValues, type HandlerContext } from "@connectrpc/connect";
import { KeyService } from "../../gen/ts/sidecall/admin/v1/key_service_pb.js";
import { liveKey } from "../access/authenticate-keys.js";
import { bearerOf } from "../access/identity.js";
import type { KeyRing } from "../access/keys.js";
import { Refusal } from "../refusal.js";
import type { Runtime } from "../rpc/command.js";
import { safeError } from "../rpc/errors.js";
import type { Route } from "../rpc/http.js";
import { type Admit, createRouter, rpcRoute } from "../rpc/rpc-routes.js";
import { type Admin, createKey, listKeys, revokeKey } from "./key-service.js";

const adminKey = createContextKey<Admin | undefined>(undefined);

/** The admin services. The app's `authenticate` has no say here: only a management token opens them. */
export function adminRoutes(runtime: Runtime, keys: KeyRing): [string, Route][] {
  const admit: Admit = async ({ header }) => {
    const token = bearerOf(header);
    if (!token) throw new Refusal("send a management token as Authorization: Bearer", Code.Unauthenticated);
    const key = await liveKey({ findKey: keys.find }, token);
    if (key.kind !== "management") throw new Refusal("this needs a management token", Code.PermissionDenied);
    return createContextValues().set(adminKey, { runtime, keys, tenantId: key.tenantId || undefined });
  };

  function unary<Request, Response>(handle: (admin: Admin, request: Request) => Promise<Response>) {
    return (request: Request, { values }: HandlerContext): Promise<Response> =>
      handle(values.get(adminKey) as Admin, request).catch((error) => {
        throw safeError(error, runtime.report);
      });
  }

  const { handlers } = createRouter().service(KeyService, {
    createKey: unary(createKey),
    listKeys: unary(listKeys),
    revokeKey: unary(revokeKey),
  });
  return handlers.map((handler) => [handler.requestPath, rpcRoute(handler, admit)]);
}
