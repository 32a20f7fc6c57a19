import { randomInt } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { toBinary, toJsonString } from "@bufbuild/protobuf";
import { timestampMs } from "@bufbuild/protobuf/wkt";
import { EntrySchema, HeadSchema, StoredItemSchema } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import { GrantSchema } from "../../gen/ts/sidecall/v1/approval_pb.js";
import { HandoffSchema } from "../../gen/ts/sidecall/v1/handoff_pb.js";
import type { Change } from "../engine/change.js";
import { scheduleRelay } from "../engine/children.js";
import { wakeTimeOf } from "../engine/deadlines.js";
import { idleSinceOf, tombstoneOf } from "../engine/erase.js";
import { headFromState, phaseOf, type SessionState, takeFinished } from "../engine/state.js";
import { trackUnread } from "../engine/unread.js";
import { reportIn } from "../engine/usage.js";
import { contentBytes, fitsIn } from "../sizes.js";
import type { Listing } from "../store/listings.js";
import type { Append } from "../store/store.js";
import { eventRowsOf } from "./event-rows.js";
import { requestRowOf, searchRowsOf, titleRowOf } from "./search-rows.js";

/** A mark takes four bytes on the wire. */
export const markLimit = 2 ** 28;

/** Whether a snapshot with these items in it, a page of others and one more like them may not fit in one message. */
export function isLarge({ items, states = [], control }: SessionState): boolean {
  return control.wasLarge || !fitsIn(contentBytes / 3, [items, states]);
}

/** Turns a decided change into what the store takes, and the state that holds once it has. */
export function appendFromChange(before: SessionState, change: Change) {
  const { request, setup, compacted, rewritten, removedItemIds, sentAttachmentIds, erases } = change;
  const isCheckpoint = !change.onlyStreams;
  if (isCheckpoint) trackUnread(before, change);
  if (isCheckpoint && change.state.identity?.parent && change.entry.events.length > 0) scheduleRelay(change);
  if (isCheckpoint && isLarge(change.state)) change.setControl({ wasLarge: true });
  const mark = isCheckpoint ? randomInt(1, markLimit) : before.mark;
  if (isCheckpoint) Object.assign(change.entry, { mark, previousMark: before.mark });
  const decided = erases ? tombstoneOf(change.state, change.now) : change.state;
  const next = { ...decided, cursor: before.cursor + 1, mark };
  const bytes = toBinary(EntrySchema, change.entry);
  const beside = { request, setup, compacted, removedItemIds, sentAttachmentIds, erases };
  const append: Append = { sessionId: next.id, cursor: next.cursor, bytes, ...beside };
  if (!isCheckpoint) return { state: next, append };
  const { state, finished } = takeFinished(next);
  if (rewritten) finished.push(rewritten);
  append.checkpoint = {
    head: toBinary(HeadSchema, headFromState(state)),
    wakeTime: wakeTimeOf(state),
    activeTime: idleSinceOf(state),
    finishedItems: finished.map((each) => ({ id: each.item?.id ?? 0, bytes: toBinary(StoredItemSchema, each) })),
  };
  append.events = eventRowsOf(change);
  if (!erases) append.searchRows = searchRowsOf(state, finished);
  if (reportIn(change.entry)) append.searchRows?.push(requestRowOf(change.now));
  if (state.title !== before.title) append.searchRows?.push(titleRowOf(state.title));
  if (change.userGrant && state.identity) {
    const { userId, tenantId } = state.identity;
    append.grant = { userId, tenantId, id: change.userGrant.id, bytes: toBinary(GrantSchema, change.userGrant) };
  }
  const listing = listingOf(state);
  if (!isDeepStrictEqual(listing, listingOf(before)))
    append.listing = listing && { ...listing, changeTime: change.now };
  return { state, append };
}

function listingOf(state: SessionState): Listing | undefined {
  const { identity, title, run, control } = state;
  if (!identity || phaseOf(state) !== "live") return undefined;
  const { tenantId, userId, agent } = identity;
  const { rating, activeTime: updateTime, unreadCursor } = control;
  const open = control.handoff && state.handoff;
  const handoff = {
    handoffState: open?.state ?? 0,
    handoffTime: open?.startTime ? timestampMs(open.startTime) : 0,
    handoffJson: open ? toJsonString(HandoffSchema, open) : "",
    awaitsReply: Number(control.handoff?.awaitsReply ?? false),
  };
  const parent = identity.parent?.sessionId ?? "";
  return {
    tenantId,
    userId,
    agent,
    parent,
    title,
    runState: run?.state ?? 0,
    rating,
    updateTime,
    unreadCursor,
    ...handoff,
  };
}
