import { create, equals } from "@bufbuild/protobuf";
import { OriginalSchema } from "../../gen/ts/sidecall/log/v1/child_pb.js";
import type { ItemDetails, StoredItem } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import { type ChildOrigin, ChildOriginSchema } from "../../gen/ts/sidecall/v1/child_pb.js";
import { StateScope } from "../../gen/ts/sidecall/v1/state_pb.js";
import { type Item, ItemSchema, ItemState, ReasoningSchema, Role } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { ToolCallState } from "../../gen/ts/sidecall/v1/tool_pb.js";
import { callOf, isSettled } from "../../sdk/timeline/calls.js";
import { callIdOf, mayHaveStarted, updateCall } from "./calls.js";
import type { Change } from "./change.js";
import { streamedTextOf, unreachable, withPatchesApplied } from "./items.js";
import { detailsOf, type SessionState } from "./state.js";

// A parent's timeline shows a child's work as copies of its items. They are made by comparing the two sessions as they
// stand, so copying twice, late or on another server gives the same.

/** One of a child's items. */
export interface Original extends Pick<StoredItem, "details"> {
  item: Item;
  mayChange: boolean;
}

/** The copies that may yet change, by the ids of their originals. */
export function copiesByOriginal(state: SessionState, callItemId: number): Map<number, Item> {
  const copies = state.items.filter(({ child }) => child?.callItemId === callItemId);
  return new Map(
    copies.flatMap((copy) => {
      const original = detailsOf(state, copy.id)?.original;
      return original?.mayChange ? [[original.itemId, copy]] : [];
    }),
  );
}

/** `originals` are, in order, the child's new items and those whose copies may yet change. */
export function copyItems(change: Change, origin: ChildOrigin, originals: readonly Original[]): void {
  const copies = copiesByOriginal(change.state, origin.callItemId);
  const kept = new Set(originals.map(({ item }) => item.id));
  change.remove([...copies].flatMap(([id, copy]) => (kept.has(id) ? [] : copy)));
  for (const { item, details, mayChange } of originals) {
    const known = copies.get(item.id);
    if (known?.state === ItemState.STREAMING && item.state === ItemState.STREAMING) {
      extend(change, known, item);
      continue;
    }
    const copy = putCopy(change, origin, item, known);
    if (!copy) continue;
    copies.set(item.id, copy);
    const before = detailsOf(change.state, copy.id);
    const attempts = Number(mayHaveStarted(details));
    // A memory is the user's, so they can take a subagent's edit back from here.
    const stateUndo = callOf(item)?.stateCall?.scope === StateScope.USER ? details?.stateUndo : undefined;
    if (mayChange && before?.attempts === attempts && !before.stateUndo === !stateUndo) continue;
    const { sessionId } = origin;
    change.setDetails(copy.id, {
      attempts,
      stateUndo,
      original: create(OriginalSchema, { sessionId, itemId: item.id, callId: callOf(item)?.callId, mayChange }),
      // So that what a sensitive call makes is masked here too.
      ownerItemId: before?.ownerItemId ?? copies.get(details?.ownerItemId ?? 0)?.id ?? 0,
    });
  }
}

/** Ends the copies as they stand. No call starts until its copy shows it, so one that shows no start has not run. */
export function cutCopies(change: Change, callItemId: number): void {
  for (const copy of copiesByOriginal(change.state, callItemId).values()) {
    const details = detailsOf(change.state, copy.id) as ItemDetails;
    const call = callOf(copy);
    const isCut = call !== undefined && !isSettled(call);
    change.setDetails(copy.id, { original: details.original && { ...details.original, mayChange: false, isCut } });
    if (copy.state === ItemState.STREAMING) change.put({ ...withPatchesApplied(copy), state: ItemState.INTERRUPTED });
    if (!isCut) continue;
    const state = details.attempts ? ToolCallState.OUTCOME_UNKNOWN : ToolCallState.CANCELLED;
    updateCall(change, copy.id, {
      state,
      reason: "Its agent was stopped.",
      expireTime: undefined,
      progress: undefined,
    });
  }
}

function extend(change: Change, copy: Item, original: Item): void {
  const more = streamedTextOf(original).slice(streamedTextOf(copy).length);
  if (more) change.emit({ case: "delta", value: more }, copy.id);
  if (original.content.case !== "widget" || copy.content.case !== "widget") return;
  for (const value of original.content.value.patches.slice(copy.content.value.patches.length)) {
    change.emit({ case: "patch", value }, copy.id);
  }
}

/** Gives undefined for an item that the parent does not show. */
function putCopy(change: Change, origin: ChildOrigin, original: Item, known: Item | undefined): Item | undefined {
  const { id, control } = change.state;
  const content = contentOf(
    original,
    (known && callOf(known)?.callId) ?? callIdOf(id, change.now, control.lastItemId + 1),
  );
  if (!content) return undefined;
  const { state } = original;
  if (!known) {
    const { callItemId } = origin;
    const child = create(ChildOriginSchema, { ...(original.child ?? origin), callItemId });
    return change.add({ state, content, child, turnId: change.item(callItemId).turnId });
  }
  const copy = { ...known, state, content };
  if (!equals(ItemSchema, copy, known)) change.put(copy);
  return copy;
}

function contentOf({ content, child }: Item, callId: string): Item["content"] | undefined {
  switch (content.case) {
    case "message": {
      const { role, text } = content.value;
      return role === Role.ASSISTANT ? { case: "reasoning", value: create(ReasoningSchema, { text }) } : undefined;
    }
    case "reasoning":
      return child && content;
    case "toolCall":
      return { case: "toolCall", value: { ...content.value, callId } };
    case "widget":
    case "source":
      return content;
    case "action":
    case "notice":
    case undefined:
      return undefined;
    default:
      return unreachable(content);
  }
}
