import { create } from "@bufbuild/protobuf";
import {
  ControlSchema,
  type Entry,
  type Head,
  HeadSchema,
  type Lease,
  type StoredItem,
  StoredItemSchema,
} from "../../gen/ts/sidecall/log/v1/log_pb.js";
import { type Item, ItemState } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { callOf, isSettled } from "../../sdk/timeline/calls.js";
import { applyEvents, type Timeline } from "../../sdk/timeline/reducer.js";

/** A session as the engine sees it. `items` holds only those in progress, so its size does not grow with history. */
export interface SessionState
  extends Pick<Timeline, "items" | "states" | "run" | "handoff">,
    Pick<Head, "identity" | "page" | "recap" | "details" | "scheduledPosts" | "title" | "mark"> {
  readonly id: string;
  /** The number of entries in its log. 0 for a session that does not exist. */
  readonly cursor: number;
  readonly control: NonNullable<Head["control"]>;
}

/** The `itemId` of the model step's lease. */
export const stepLeaseId = 0;
/** The `itemId` of the wrap-up's lease, which no item reaches. */
export const wrapUpLeaseId = 2 ** 32 - 1;

/** An empty session holds only its first message's Stop, state or scheduled posts. Of a deleted one, only the id is left. */
type Phase = "absent" | "empty" | "live" | "deleted";

export function phaseOf({ cursor, identity, control }: SessionState): Phase {
  if (control.lastItemId > 0) return "live";
  if (cursor === 0) return "absent";
  return identity ? "empty" : "deleted";
}

/** Empty for a session that is absent or deleted. */
export function agentNameOf({ identity }: SessionState): string {
  return identity?.agent ?? "";
}

/** Whether a person is awaited or holds the conversation. No step starts then. */
export function hasOpenHandoff({ control }: SessionState): boolean {
  return control.handoff !== undefined;
}

export function isCallLease({ itemId }: Lease): boolean {
  return itemId !== stepLeaseId && itemId !== wrapUpLeaseId;
}

export function isStepLease({ itemId }: Lease): boolean {
  return itemId === stepLeaseId;
}

export function stateFromHead(id: string, cursor: number, head: Head = create(HeadSchema)): SessionState {
  const { identity, page, recap, control = create(ControlSchema), run, items, details, title, mark, handoff } = head;
  return {
    id,
    cursor,
    states: head.states,
    scheduledPosts: head.scheduledPosts,
    identity,
    page,
    recap,
    control,
    run,
    items,
    details,
    title,
    mark,
    handoff,
  };
}

export function headFromState(state: SessionState): Head {
  const { identity, page, recap, control, run, items, details, title, mark, handoff } = state;
  const lists = { items: [...items], states: state.states?.slice(), scheduledPosts: state.scheduledPosts };
  return create(HeadSchema, { identity, page, recap, control, run, ...lists, details, title, mark, handoff });
}

/** Folds an entry, or part of one, into the state. The caller counts entries. */
export function applyEntry(state: SessionState, entry: Partial<Entry>): SessionState {
  const { items, states, run, handoff, title = state.title } = entry.events ? applyEvents(state, entry.events) : state;
  const { identity = state.identity, page = state.page, control = state.control, details: given = [] } = entry;
  let { details } = state;
  for (const each of given) details = [...details.filter(({ itemId }) => itemId !== each.itemId), each];
  const mark = entry.mark || state.mark;
  const recap = entry.recap ?? state.recap;
  return {
    id: state.id,
    cursor: state.cursor,
    states,
    scheduledPosts: scheduledAfter(state, entry),
    identity,
    page,
    recap,
    control,
    run,
    items,
    details,
    title,
    mark,
    handoff,
  };
}

function scheduledAfter({ scheduledPosts }: SessionState, { scheduledPost, deliveredThrough }: Partial<Entry>) {
  if (scheduledPost) return [...scheduledPosts, scheduledPost];
  return deliveredThrough ? scheduledPosts.filter(({ deliverTime }) => deliverTime > deliveredThrough) : scheduledPosts;
}

/** Whether an entry holds nothing but events. It names only what does not count, so a new field is never overlooked. */
export function hasOnlyEvents({ $typeName, time, mark, previousMark, events, details, ...rest }: Entry): boolean {
  return details.length === 0 && !Object.values(rest).some(Boolean);
}

/** The log's mark just before these entries, which run to its end. Undefined if they leave it as it is. */
export function markBefore(entries: readonly Entry[]): number | undefined {
  return entries.find(({ mark }) => mark)?.previousMark;
}

export function leaseOf(state: SessionState, itemId: number): Lease | undefined {
  return state.control.leases.find((lease) => lease.itemId === itemId);
}

export function holdsLease(state: SessionState, token: string): boolean {
  return state.control.leases.some((lease) => lease.token === token);
}

export function detailsOf(state: SessionState, itemId: number): Head["details"][number] | undefined {
  return state.details.find((details) => details.itemId === itemId);
}

/** Moves the items that can never change again out of the state. */
export function takeFinished(state: SessionState): { state: SessionState; finished: StoredItem[] } {
  const items = state.items.filter((item) => isInProgress(state, item));
  return {
    state: { ...state, items, details: state.details.filter(({ itemId }) => items.some(({ id }) => id === itemId)) },
    finished: state.items
      .filter((item) => !items.includes(item))
      .map((item) => create(StoredItemSchema, { item, details: detailsOf(state, item.id) })),
  };
}

function isInProgress(state: SessionState, item: Item): boolean {
  if (item.child) return detailsOf(state, item.id)?.original?.mayChange ?? false;
  const call = callOf(item);
  const ownerId = detailsOf(state, item.id)?.ownerItemId;
  if (item.state === ItemState.STREAMING || item.state === ItemState.QUEUED || (call && !isSettled(call))) return true;
  // Until their maker is done, a step's items may be discarded and a tool's widgets removed.
  if (ownerId) return leaseOf(state, ownerId) !== undefined;
  return item.stepId === state.control.lastStepId && leaseOf(state, stepLeaseId) !== undefined;
}
