import { create } from "@bufbuild/protobuf";
import type { StoredItem } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import { Need, type Session, SessionSchema, type Turn, TurnSchema } from "../../gen/ts/sidecall/v1/session_pb.js";
import { type Item, Role } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { ToolCallState } from "../../gen/ts/sidecall/v1/tool_pb.js";
import { callOf, waitsForAnswer } from "../../sdk/timeline/calls.js";
import { mergeItems } from "../../sdk/timeline/reducer.js";
import { outlineOf } from "../engine/replace.js";
import { hasOpenHandoff, type SessionState } from "../engine/state.js";
import { contentBytes, fitsIn, groupsOf, lengthOf, partLength, slicesOf, wireSizeOf } from "../sizes.js";
import { waitForTurn } from "../turns.js";
import { heavyLength, type LogReader, pageBytes } from "./log-reader.js";

// What clients may read. A finished item changes only by an edit or by feedback, which may show here before its
// event does. Applying that event again does no harm.

export const defaultPageSize = 50;

export async function findFinished(log: LogReader, state: SessionState, id: number): Promise<StoredItem | undefined> {
  return (await log.page(state, { from: id, before: id + 1 })).items[0];
}

export async function findItem(log: LogReader, state: SessionState, id: number): Promise<Item | undefined> {
  return state.items.find((item) => item.id === id) ?? (await findFinished(log, state, id))?.item;
}

/** The finished items from this id on, in outline, since there may be more of them than memory holds. */
export async function outlinesFrom(log: LogReader, state: SessionState, from: number): Promise<Item[]> {
  const pages: Item[][] = [];
  for await (const page of log.pages(state, from)) pages.push(page.map(({ item }) => outlineOf(item as Item)));
  return pages.reverse().flat();
}

/** The user's last message in this turn or an earlier one. */
export async function lastMessageBy(log: LogReader, state: SessionState, turnId: number): Promise<Item | undefined> {
  const isSought = ({ content, turnId: its }: Item): boolean =>
    content.case === "message" && content.value.role === Role.USER && its > 0 && its <= turnId;
  // The turn by itself first, so that the pages before it are seldom read.
  for (const pages of [log.pages(state, turnId), log.pages(state, 0, turnId)]) {
    for await (const page of pages) {
      const found = page.map(({ item }) => item as Item).findLast(isSought);
      if (found) return found;
    }
  }
}

/** All but its oldest item fit in `pageBytes`, and that one may be of any size. */
export async function pageOf(log: LogReader, state: SessionState, size: number, before?: number) {
  const page = await log.page(state, { before, limit: size });
  const found = page.items.map(({ item }) => item as Item);
  const [newest = []] = fitsIn(pageBytes, found) ? [found] : groupsOf(found.toReversed(), pageBytes);
  const isOneBigItem = newest.length === 1 && !fitsIn(pageBytes, newest);
  const items = found.slice(-newest.length - (isOneBigItem ? 0 : 1));
  return { items, olderPageToken: page.hasOlder || items.length < found.length ? String(items[0]?.id) : "" };
}

/** It may be too big for one message. */
export async function snapshotOf(log: LogReader, state: SessionState): Promise<Session> {
  const { items, olderPageToken } = await pageOf(log, state, defaultPageSize);
  const { id, identity, run, title, cursor } = state;
  // What is in progress is already in memory, so no read has waited for the turn in which it will be encoded.
  if (identity && lengthOf(state.items) > heavyLength) await waitForTurn(identity);
  return create(SessionSchema, {
    id,
    agent: identity?.agent,
    items: mergeItems(state.items, items),
    olderPageToken,
    states: state.states?.slice(),
    run,
    cursor,
    title,
    handoff: state.handoff,
  });
}

export async function turnOf(log: LogReader, state: SessionState, lastItemId: number): Promise<Turn> {
  const allCalls = pendingCallsOf(state);
  const [pendingCalls = []] = fitsIn(contentBytes, allCalls) ? [allCalls] : groupsOf(allCalls, contentBytes);
  const said = await saidSince(log, state, lastItemId);
  const text = endThatFits(said, contentBytes - wireSizeOf(pendingCalls));
  const abridged = text.length < said.length || pendingCalls.length < allCalls.length;
  const { state: runState, errorMessage } = state.run ?? {};
  const handoff = hasOpenHandoff(state) ? state.handoff : undefined;
  return create(TurnSchema, { state: runState, text, pendingCalls, errorMessage, abridged, handoff });
}

/** Stops once it has more than a response can hold. */
async function saidSince(log: LogReader, state: SessionState, lastItemId: number): Promise<string> {
  const textOf = ({ id, content, posted }: Item) =>
    id > lastItemId && !posted && content.case === "message" && content.value.role === Role.ASSISTANT
      ? { id, text: content.value.text }
      : [];
  const said = new Map(state.items.flatMap(textOf).map(({ id, text }) => [id, text]));
  let length = 0;
  for await (const page of log.pages(state, lastItemId + 1)) {
    for (const { id, text } of page.flatMap(({ item }) => textOf(item as Item))) {
      if (!said.has(id)) said.set(id, text);
      length += text.length;
    }
    if (length > contentBytes) break;
  }
  return [...said]
    .sort(([a], [b]) => a - b)
    .flatMap(([, text]) => text || [])
    .join("\n\n");
}

function endThatFits(text: string, bytes: number): string {
  if (fitsIn(bytes, text)) return text;
  const [end = []] = groupsOf([...slicesOf(text, partLength / 16)].reverse(), bytes);
  return fitsIn(bytes, end.join("")) ? end.reverse().join("") : "";
}

function pendingCallsOf(state: SessionState) {
  return state.items.flatMap((item) => {
    const call = callOf(item);
    if (!call || !waitsForAnswer(call)) return [];
    const { callId, name, inputJson, summary, state, terms, form } = call;
    const need =
      state === ToolCallState.AWAITING_APPROVAL ? { terms, needs: Need.APPROVAL } : { form, needs: Need.RESULT };
    return { callId, name, inputJson, summary, agent: item.child?.agent, ...need };
  });
}
