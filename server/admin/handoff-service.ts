import { randomUUID } from "node:crypto";
import { fromJsonString } from "@bufbuild/protobuf";
import { timestampFromMs } from "@bufbuild/protobuf/wkt";
import type {
  HandBackRequest,
  ListHandoffsRequest,
  RenewHoldRequest,
  ReplyRequest,
  TakeOverRequest,
} from "../../gen/ts/sidecall/admin/v1/handoff_service_pb.js";
import { HandoffSchema, HandoffState } from "../../gen/ts/sidecall/v1/handoff_pb.js";
import * as limits from "../../sdk/contract/limits.js";
import { Blocked } from "../access/guards.js";
import { checkName, userOf } from "../access/identity.js";
import { checkId, checkSize, required } from "../commands/checks.js";
import { pageSizeOf, readPageToken } from "../commands/paging.js";
import { summaryOf } from "../commands/sessions.js";
import type { Change } from "../engine/change.js";
import * as engine from "../engine/handoff.js";
import { agentNameOf, phaseOf } from "../engine/state.js";
import { InvalidValue, shuttingDown } from "../refusal.js";
import type { Decide } from "../runtime/journal.js";
import { versionOf } from "../runtime/live-lists.js";
import { type Admin, reach, reachedSession, unreachedSession } from "./admin.js";

const defaultHoldSeconds = 300;
const maxHoldSeconds = 86_400;

export async function listHandoffs(admin: Admin, request: ListHandoffsRequest, signal: AbortSignal) {
  const { store, lists, clock } = admin.runtime;
  checkName("tenant_id", request.tenantId ?? "");
  checkName("agent", request.agent);
  if (![HandoffState.UNSPECIFIED, HandoffState.WAITING, HandoffState.HELD].includes(request.state)) {
    throw new InvalidValue("state must be HANDOFF_STATE_WAITING or HANDOFF_STATE_HELD, since only those are listed");
  }
  const size = pageSizeOf(request.pageSize);
  const [time, sessionId = ""] = readPageToken(request.pageToken, /^(\d{1,15})_([0-9a-f]{32})$/) ?? [];
  const filter = {
    tenantId: reach(admin, request.tenantId),
    agent: request.agent || undefined,
    handoffState: request.state || undefined,
    after: time ? { handoffTime: Number(time), sessionId } : undefined,
  };
  const { found, version } = await lists.whenChanged(
    "handoffs",
    request.version,
    { signal, keyId: admin.keyId },
    async () => {
      const found = await store.findHandoffs(filter, size + 1);
      return { found, version: versionOf(found) };
    },
  );
  const handoffs = found.slice(0, size).map((listing) => ({
    summary: summaryOf(listing),
    userId: listing.userId,
    tenantId: listing.tenantId,
    handoff: fromJsonString(HandoffSchema, listing.handoffJson, { ignoreUnknownFields: true }),
    ageSeconds: Math.max(0, Math.floor((clock.now() - listing.handoffTime) / 1_000)),
    awaitsReply: listing.awaitsReply > 0,
  }));
  const last = found.length > size ? found[size - 1] : undefined;
  return { handoffs, version, nextPageToken: last ? `${last.handoffTime}_${last.sessionId}` : "" };
}

export async function takeOver(admin: Admin, { sessionId, holdSeconds, ...request }: TakeOverRequest) {
  const { identity } = await reachedSession(admin, sessionId);
  if (identity?.parent) throw new InvalidValue("session_id names a subagent's session: take over its parent");
  const [operatorName, holdId] = [request.operatorName.trim(), request.holdId || randomUUID()];
  required("operator_name", operatorName);
  checkName("operator_name", operatorName);
  checkId("hold_id", holdId);
  if (holdSeconds > maxHoldSeconds) throw new InvalidValue(`hold_seconds must be at most ${maxHoldSeconds}`);
  const holdMs = (holdSeconds || defaultHoldSeconds) * 1_000;
  const expireTime = await update(admin, sessionId, async (change) => {
    await once(admin, change, `hold\t${holdId}`, () => engine.takeOver(change, { holdId, holdMs, operatorName }));
    return engine.renewHold(change, holdId);
  });
  return { holdId, expireTime: timestampFromMs(expireTime) };
}

export async function renewHold(admin: Admin, request: RenewHoldRequest) {
  await heldSession(admin, request);
  const expireTime = await update(admin, request.sessionId, (change) => engine.renewHold(change, request.holdId));
  return { expireTime: timestampFromMs(expireTime) };
}

export async function reply(admin: Admin, request: ReplyRequest) {
  const { sessionId, holdId, requestId } = request;
  const state = await heldSession(admin, request);
  required("text", request.text.trim());
  checkSize("text", request.text, limits.messageBytes);
  checkId("request_id", requestId);
  const id = requestId && `reply\t${holdId}\t${requestId}`;
  // A guard may judge a repeat otherwise, and the operator would then take a reply that was sent for one that was not.
  const earlier = id ? await admin.runtime.store.findRequest(sessionId, id) : undefined;
  if (earlier !== undefined) return { itemId: earlier + 1 };
  const screen = admin.runtime.screenFor({ user: userOf(state), sessionId, agent: agentNameOf(state) });
  const text = await screen({ kind: "post", text: request.text });
  if (!text.trim()) throw new Blocked("Nothing in the message could be sent.");
  const lastItemId = await update(admin, sessionId, (change) =>
    once(admin, change, id, () => engine.reply(change, holdId, text, requestId)),
  );
  return { itemId: lastItemId + 1 };
}

export async function handBack(admin: Admin, request: HandBackRequest) {
  await heldSession(admin, request);
  await update(admin, request.sessionId, (change) => engine.handBack(change, request.holdId));
  return {};
}

async function heldSession(admin: Admin, { sessionId, holdId }: { sessionId: string; holdId: string }) {
  const state = await reachedSession(admin, sessionId);
  required("hold_id", holdId);
  checkId("hold_id", holdId);
  return state;
}

async function update<Result>({ runtime }: Admin, sessionId: string, decide: Decide<Result>): Promise<Result> {
  const { result } = await runtime.journal.update(sessionId, async (change) => {
    if (phaseOf(change.state) !== "live") throw unreachedSession();
    const decided = await decide(change);
    if (change.startedLeases.length > 0 && runtime.hasClosed()) throw shuttingDown();
    return decided;
  });
  return result;
}

/**
 * Acts unless a request with this id has, and gives the highest item id from before that. A user's request id cannot
 * hold a tab, and so cannot pass for an operator's.
 */
async function once({ runtime }: Admin, change: Change, id: string, act: () => void): Promise<number> {
  const earlier = id ? await runtime.store.findRequest(change.state.id, id) : undefined;
  if (earlier !== undefined) return earlier;
  const { lastItemId } = change.state.control;
  if (id) change.request = { id, lastItemId };
  act();
  return lastItemId;
}
