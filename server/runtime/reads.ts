import { create } from "@bufbuild/protobuf";
import { Need, type Session, SessionSchema, type Turn, TurnSchema } from "../../gen/ts/sidecall/v1/session_pb.js";
import { type Item, Role } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { ToolCallState, ToolMode } from "../../gen/ts/sidecall/v1/tool_pb.js";
import { mergeItems } from "../../sdk/timeline/reducer.js";
import { openCalls } from "../engine/calls.js";
import type { SessionState } from "../engine/state.js";
import type { ItemRange } from "../store/store.js";
import type { Journal } from "./journal.js";

// What clients may read. A finished item changes only by an edit or by feedback, which may show here before its
// event does. Applying that event again does no harm.

export const defaultPageSize = 50;

export async function finishedItems(journal: Journal, state: SessionState, range: ItemRange): Promise<Item[]> {
  const before = Math.min(range.before ?? Infinity, state.control.lastItemId + 1);
  return (await journal.finishedItems(state.id, { ...range, before })).map(({ item }) => item as Item);
}

/** The items from this id on, finished or not. */
async function itemsFrom(journal: Journal, state: SessionState, from: number): Promise<Item[]> {
  const open = state.items.filter((item) => item.id >= from);
  return mergeItems(open, await finishedItems(journal, state, { from }));
}

export async function findItem(journal: Journal, state: SessionState, id: number): Promise<Item | undefined> {
  const open = state.items.find((item) => item.id === id);
  return open ?? (await finishedItems(journal, state, { from: id, before: id + 1 }))[0];
}

export async function pageOf(journal: Journal, state: SessionState, size: number, before?: number) {
  const found = await finishedItems(journal, state, { before, limit: size + 1 });
  const items = found.slice(-size);
  return { items, olderPageToken: found.length > size ? String(items[0]?.id) : "" };
}

export async function snapshotOf(journal: Journal, state: SessionState): Promise<Session> {
  const { items, olderPageToken } = await pageOf(journal, state, defaultPageSize);
  const { id, identity, run, title, cursor } = state;
  return create(SessionSchema, {
    id,
    agent: identity?.agent,
    items: mergeItems(state.items, items),
    olderPageToken,
    run,
    cursor,
    title,
  });
}

export async function turnOf(journal: Journal, state: SessionState, lastItemId: number): Promise<Turn> {
  const said = (await itemsFrom(journal, state, lastItemId + 1)).flatMap(({ content, posted }) =>
    !posted && content.case === "message" && content.value.role === Role.ASSISTANT ? content.value.text : [],
  );
  const pendingCalls = openCalls(state).flatMap(({ call: { callId, name, inputJson, state, mode, form } }) => {
    if (state === ToolCallState.AWAITING_APPROVAL) return { callId, name, inputJson, needs: Need.APPROVAL };
    const needsResult = state === ToolCallState.REQUESTED && mode !== ToolMode.BACKEND;
    return needsResult ? { callId, name, inputJson, form, needs: Need.RESULT } : [];
  });
  const { state: runState, errorMessage } = state.run ?? {};
  return create(TurnSchema, { state: runState, text: said.join("\n\n"), pendingCalls, errorMessage });
}
