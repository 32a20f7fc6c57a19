import type { DescMethod } from "@bufbuild/protobuf";
import { Code } from "@connectrpc/connect";
import { EventService } from "../../gen/ts/sidecall/admin/v1/event_service_pb.js";
import { HandoffService } from "../../gen/ts/sidecall/admin/v1/handoff_service_pb.js";
import { InspectService } from "../../gen/ts/sidecall/admin/v1/inspect_service_pb.js";
import { KeyService } from "../../gen/ts/sidecall/admin/v1/key_service_pb.js";
import { UserService } from "../../gen/ts/sidecall/admin/v1/user_service_pb.js";
import type { KeyAccess } from "../access/keys.js";
import { Refusal } from "../refusal.js";

// Methods are named one by one, so that a new one is closed to limited tokens until it is added here.

const { listAgents, findSessions, watchSession, getPrompt, exportSession, getActivity } = InspectService.method;
const { listHandoffs, takeOver, renewHold, reply, handBack } = HandoffService.method;

const reading = [
  ...[listAgents, findSessions, watchSession, getPrompt, exportSession, getActivity, listHandoffs],
  EventService.method.listEvents,
  KeyService.method.getOwnKey,
  UserService.method.exportUser,
];

const allowed = new Map<KeyAccess, readonly DescMethod[]>([
  ["read", reading],
  ["reply", [...reading, takeOver, renewHold, reply, handBack]],
]);

export function checkAccess(access: KeyAccess | undefined, method: DescMethod): void {
  if (access === undefined || allowed.get(access)?.includes(method)) return;
  throw new Refusal(`a token with the access "${access}" may not call ${method.name}`, Code.PermissionDenied);
}
