import { isDeepStrictEqual } from "node:util";
import { toBinary } from "@bufbuild/protobuf";
import { EntrySchema, HeadSchema, type StoredItem, StoredItemSchema } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import type { Change } from "../engine/change.js";
import { wakeTimeOf } from "../engine/deadlines.js";
import { tombstoneOf } from "../engine/erase.js";
import { headFromState, type SessionState, takeFinished } from "../engine/state.js";
import type { Append, Listing } from "../store/store.js";

/** What is stored along with an entry. */
export interface Extras
  extends Pick<Append, "request" | "setup" | "compacted" | "erases" | "removedItemIds" | "sentAttachmentIds"> {
  /** A finished item, as the entry leaves it. */
  rewritten?: StoredItem;
}

/** Turns a decided change into what the store takes, and the state that holds once it has. */
export function seal(before: SessionState, change: Change, { rewritten, ...extras }: Extras) {
  const next = { ...(extras.erases ? tombstoneOf(change.state, change.now) : change.state), seq: before.seq + 1 };
  const append: Append = { sessionId: next.id, seq: next.seq, bytes: toBinary(EntrySchema, change.entry), ...extras };
  if (change.onlyStreams && !extras.erases) return { state: next, append };
  const { state, finished } = takeFinished(next);
  if (rewritten) finished.push(rewritten);
  append.checkpoint = {
    head: toBinary(HeadSchema, headFromState(state)),
    wakeTime: wakeTimeOf(state),
    // Work in progress is never old.
    activeTime: (state.control.leases.length === 0 && state.control.activeTime) || undefined,
    finishedItems: finished.map((each) => ({ id: each.item?.id ?? 0, bytes: toBinary(StoredItemSchema, each) })),
  };
  const listing = listingOf(state);
  if (!isDeepStrictEqual(listing, listingOf(before))) append.listing = listing;
  return { state, append };
}

function listingOf({ identity, title, run, control }: SessionState): Listing | undefined {
  if (!identity) return undefined;
  const { tenantId, userId, agent } = identity;
  const { rating, activeTime: updateTime } = control;
  return { tenantId, userId, agent, title, runState: run?.state ?? 0, rating, updateTime };
}
