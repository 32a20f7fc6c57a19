import { timestampFromMs } from "@bufbuild/protobuf/wkt";
import type {
  DeleteSessionRequest,
  GetItemRequest,
  GetSessionRequest,
  ListItemsRequest,
  ListSessionsRequest,
  RenameSessionRequest,
} from "../../gen/ts/sidecall/v1/session_service_pb.js";
import * as limits from "../../sdk/contract/limits.js";
import { checkName, mayUse, ownedSession, type Principal } from "../access/identity.js";
import { atMost } from "../clock.js";
import { erase } from "../engine/erase.js";
import { streamedTextOf, withPatchesApplied } from "../engine/items.js";
import { oneLine } from "../engine/text.js";
import { setTitle } from "../engine/title.js";
import { InvalidValue } from "../refusal.js";
import { abridgedToFit, withStreamedText } from "../runtime/parts.js";
import { findItem, pageOf, snapshotOf } from "../runtime/reads.js";
import { eraseChildren } from "../runtime/relay.js";
import { contentBytes, fitsIn, partOf } from "../sizes.js";
import type { ListingFilter, StoredListing } from "../store/listings.js";
import { ownerOf } from "../store/listings.js";
import type { Store } from "../store/store.js";
import { checkSize, required } from "./checks.js";
import { cluesOfQuery } from "./clues.js";
import { type Caller, type Runtime, runCommand } from "./command.js";
import { pageSizeOf, readPageToken } from "./paging.js";
import { findByKey } from "./session-keys.js";

// Reading, listing, renaming and deleting whole sessions.

const purgeWaitMs = 2_000;

export async function getSession(runtime: Runtime, { user }: Caller, request: GetSessionRequest) {
  const { sessionId, sessionKey, agent } = request;
  const id = sessionId || (sessionKey && findByKey(runtime, user, agent, sessionKey).sessionId);
  const state = await ownedSession(runtime.journal, id, user);
  await runtime.limiter.take("commandsPerMinute", user);
  const session = await snapshotOf(runtime.journal, state);
  return { session: { ...session, items: abridgedToFit(session.items, session.states) } };
}

export async function listItems({ journal, limiter }: Runtime, { user }: Caller, request: ListItemsRequest) {
  const state = await ownedSession(journal, request.sessionId, user);
  await limiter.take("commandsPerMinute", user);
  const before = readPageToken(request.pageToken, /^(\d{1,10})$/)?.map(Number)[0];
  const { items, olderPageToken } = await pageOf(journal, state, pageSizeOf(request.pageSize), before);
  // The oldest may well fit in a page of its own.
  const [, second] = items;
  if (second && !fitsIn(contentBytes, items)) return { items: items.slice(1), olderPageToken: String(second.id) };
  return { items: abridgedToFit(items), olderPageToken };
}

export async function getItem({ journal, limiter }: Runtime, { user }: Caller, request: GetItemRequest) {
  const state = await ownedSession(journal, request.sessionId, user);
  await limiter.take("commandsPerMinute", user);
  const found = await findItem(journal, state, request.itemId);
  if (!found) throw new InvalidValue(`item_id ${request.itemId} names no item in this session`);
  const item = withPatchesApplied(found);
  const { part, nextOffset } = partOf(streamedTextOf(item), request.offset);
  return { item: withStreamedText(item, part), nextOffset };
}

export async function listSessions({ store, limiter }: Runtime, { user }: Caller, request: ListSessionsRequest) {
  const [own, clues] = [ownListings(user, request.agent), cluesOfQuery(request.query)];
  // A stranger who has no session must not even leave a count behind, nor have the index read.
  const isStranger = (await store.findListings(own, 1)).length === 0;
  if (!isStranger) await limiter.take("commandsPerMinute", user);
  const { listings, nextPageToken } = await pageOfListings(store, isStranger ? own : { ...own, clues }, request);
  return { sessions: listings.map(({ summary }) => summary), nextPageToken };
}

/** The user's sessions with this agent, or with any that they may use. */
export function ownListings(user: Principal, agent: string) {
  checkName("agent", agent);
  const agents = agent ? [agent].filter((each) => mayUse(user, each)) : user.agents;
  return { ...ownerOf(user), agents };
}

export async function pageOfListings(
  store: Store,
  filter: ListingFilter,
  page: { pageSize: number; pageToken: string },
) {
  const size = pageSizeOf(page.pageSize);
  const [time, sessionId = ""] = readPageToken(page.pageToken, /^(\d{1,15})_([0-9a-f]{32})$/) ?? [];
  const after = time ? { updateTime: Number(time), sessionId } : undefined;
  const found = await store.findListings({ ...filter, after }, size + 1);
  const last = found.length > size ? found[size - 1] : undefined;
  const listings = found.slice(0, size).map((listing) => ({ ...listing, summary: summaryOf(listing) }));
  return { listings, nextPageToken: last ? `${last.updateTime}_${last.sessionId}` : "" };
}

export function summaryOf({ sessionId: id, agent, title, runState: state, updateTime, unreadCursor }: StoredListing) {
  return { id, agent, title, state, updateTime: timestampFromMs(updateTime), unread: unreadCursor > 0 };
}

export async function renameSession(runtime: Runtime, caller: Caller, request: RenameSessionRequest) {
  const state = await ownedSession(runtime.journal, request.sessionId, caller.user);
  checkSize("title", request.title, limits.nameBytes);
  const value = oneLine(request.title);
  required("title", value);
  return runCommand(runtime, caller, state, request, async () => (change) => setTitle(change, value));
}

export async function deleteSession(runtime: Runtime, { user }: Caller, { sessionId }: DeleteSessionRequest) {
  const { clock, journal, store, report } = runtime;
  const { identity, control } = await ownedSession(journal, sessionId, user);
  if (identity?.parent) throw new InvalidValue("session_id names a subagent's session, which goes with its parent");
  await journal.update(sessionId, erase);
  const ids = [sessionId, ...(control.hasChildren ? await eraseChildren(runtime, sessionId) : [])];
  // The session is gone for every reader. A big one takes a while to wipe, and if that fails a sweep finishes it.
  const purging = Promise.all(ids.map((id) => store.purge(id))).catch((error) =>
    report("Purging a session failed", error, sessionId),
  );
  await atMost(clock, purgeWaitMs, purging);
  return {};
}
