import { fromBinary } from "@bufbuild/protobuf";
import { EntrySchema, type Lease } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import type { ToolCall } from "../../gen/ts/sidecall/v1/tool_pb.js";
import { callsOf } from "../../sdk/timeline/calls.js";
import { applyEvents, type Timeline } from "../../sdk/timeline/reducer.js";
import { stepLeaseId } from "../../server/engine/state.js";
import type { Append } from "../../server/store/store.js";
import type { Host } from "./clock.js";
import { checkEntry } from "./inputs.js";
import { check, type World } from "./world.js";

/** One session as the database took it, entry by entry. Nothing here is ever compacted or read from a head. */
export interface Log {
  owner?: string;
  /** The timeline at each cursor, from 0. */
  folds: Timeline[];
  /** The cursor at which each took effect. */
  requestIds: Map<string, number>;
  /** The request id of each input that was ever in the timeline. */
  messageIds: Set<string>;
  leases: Lease[];
  isDeleted?: boolean;
  /** Who wrote the entry that granted each lease, by token. */
  grantors: Map<string, Host>;
}

export function logOf(world: World, sessionId: string): Log {
  const empty = (): Log => ({
    folds: [{ items: [] }],
    requestIds: new Map(),
    messageIds: new Set(),
    leases: [],
    grantors: new Map(),
  });
  const log = world.logs.get(sessionId) ?? empty();
  world.logs.set(sessionId, log);
  return log;
}

export const latest = (log: Log): Timeline => log.folds.at(-1) as Timeline;

export function allCalls(world: World): ToolCall[] {
  return [...world.logs.values()].flatMap((log) => callsOf(latest(log).items));
}

export function noteAppend(
  world: World,
  writer: Host,
  { sessionId, cursor, bytes, request, compacted, erases }: Append,
): void {
  const log = logOf(world, sessionId);
  const { events, control, step, identity } = fromBinary(EntrySchema, bytes);
  check(world, "stored", cursor === log.folds.length, () => `entry ${cursor} came after entry ${log.folds.length - 1}`);
  check(world, "deleted", !log.isDeleted || erases, () => `${writer.name} wrote entry ${cursor}`);
  log.isDeleted = erases;
  if (erases) world.reached.add("a session is deleted");
  if (step || events.some(({ kind }) => kind.case === "delta")) {
    const token = log.leases.find((lease) => lease.itemId === stepLeaseId)?.token ?? "";
    check(world, "fenced", log.grantors.get(token) === writer, () => `${writer.name} wrote entry ${cursor}`);
  }
  log.folds.push(applyEvents(latest(log), events));
  log.owner ??= identity?.userId;
  const put = events.flatMap(({ kind }) => (kind.case === "item" ? kind.value : []));
  checkEntry(world, log, put, request?.id);
  log.leases = control?.leases ?? log.leases;
  if (request) log.requestIds.set(request.id, cursor);
  for (const { requestId } of put) if (requestId) log.messageIds.add(requestId);
  if (compacted) world.reached.add("a log is compacted");
  for (const { token, lostAttempts, handedOver } of log.leases) {
    if (!log.grantors.has(token)) {
      log.grantors.set(token, writer);
      world.onGrant?.(writer);
    }
    if (lostAttempts > 0) world.reached.add("a lost step is repeated");
    if (handedOver) world.reached.add("a closing server hands work over");
  }
}
