import { create, type MessageInitShape } from "@bufbuild/protobuf";
import { timestampFromMs } from "@bufbuild/protobuf/wkt";
import {
  type Control,
  type Entry,
  type ItemDetails,
  ItemDetailsSchema,
  type Lease,
  LeaseSchema,
  type StoredItem,
} from "../../gen/ts/sidecall/log/v1/log_pb.js";
import type { Grant } from "../../gen/ts/sidecall/v1/approval_pb.js";
import { type Event, EventSchema } from "../../gen/ts/sidecall/v1/event_pb.js";
import { type Item, ItemSchema, type ItemState } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { applyEntry, detailsOf, hasOnlyEvents, type SessionState } from "./state.js";

export type ItemInit = Omit<MessageInitShape<typeof ItemSchema>, "$typeName" | "$unknown">;
type Fields<Message> = Partial<Omit<Message, "$typeName" | "$unknown">>;

/** How long a server's lease lasts without renewal, and so how long a dead server's work lies still. */
export const leaseMs = 10_000;

/**
 * The next entry of a session's log, while it is being decided. The engine's functions read `state` and
 * write through these methods and fields. They do no I/O and read no clock, so the same inputs give the same entry.
 */
export class Change {
  readonly entry: Entry;
  /** Work that this server must start once the entry is committed. */
  readonly startedLeases: Lease[] = [];
  /** The command that made the entry, and the highest item id that was in use before it. */
  request?: { id: string; lastItemId: number };
  /** The step's instructions and tools, which are stored once under their hash. */
  setup?: { hash: Uint8Array; bytes: Uint8Array };
  /** Replaces the entries up to `through` that had not been compacted yet. */
  compacted?: { through: number; entries: { cursor: number; bytes: Uint8Array }[] };
  /** A finished item, as the entry leaves it. */
  rewritten?: StoredItem;
  /** Finished items that leave the timeline. */
  removedItemIds?: number[];
  /** A grant for all of the user's sessions. */
  userGrant?: Grant;
  /** Uploads that a message now holds. */
  sentAttachmentIds?: string[];
  /** All that is stored of the session goes. `state` stays as it was, so that listeners can tell whose it was. */
  erases = false;

  private readonly unfolded: Event[] = [];

  constructor(
    private folded: SessionState,
    readonly now: number,
    private readonly serverId: string,
  ) {
    this.entry = { $typeName: "sidecall.log.v1.Entry", time: now, events: [], details: [], mark: 0, previousMark: 0 };
  }

  /** The state with the change so far applied. Events are folded only when it is read, and so in batches. */
  get state(): SessionState {
    if (this.unfolded.length > 0) this.folded = applyEntry(this.folded, { events: this.unfolded.splice(0) });
    return this.folded;
  }

  /** True if all that it does is extend streaming items, or nothing. */
  get onlyStreams(): boolean {
    const streams = ({ kind }: Event): boolean => kind.case === "delta" || kind.case === "patch";
    return !this.erases && this.entry.events.every(streams) && hasOnlyEvents(this.entry);
  }

  /** True if there is nothing to store. */
  get isEmpty(): boolean {
    return this.onlyStreams && this.entry.events.length === 0 && !this.request;
  }

  emit(kind: MessageInitShape<typeof EventSchema>["kind"], itemId = 0): void {
    const event = create(EventSchema, { itemId, kind });
    this.entry.events.push(event);
    this.unfolded.push(event);
  }

  /** Adds an item at the end of the current turn. */
  add(init: ItemInit): Item {
    const id = this.state.control.lastItemId + 1;
    const turnId = this.state.run?.turnId;
    const item = create(ItemSchema, { turnId, createTime: timestampFromMs(this.now), ...init, id });
    this.setControl({ lastItemId: id });
    this.put(item);
    return item;
  }

  put(item: Item): void {
    this.emit({ case: "item", value: item });
  }

  end(itemId: number, state: ItemState): void {
    this.emit({ case: "end", value: state }, itemId);
  }

  remove(items: readonly Pick<Item, "id">[]): void {
    if (items.length === 0) return;
    const itemIds = items.map(({ id }) => id);
    const inProgress = new Set(this.state.items.map(({ id }) => id));
    this.removedItemIds = [...(this.removedItemIds ?? []), ...itemIds.filter((id) => !inProgress.has(id))];
    this.emit({ case: "removal", value: { itemIds } });
  }

  /** An item in progress. */
  item(id: number): Item {
    const item = this.state.items.find((each) => each.id === id);
    if (!item) throw new Error(`item ${id} is not in progress`);
    return item;
  }

  setDetails(itemId: number, fields: Fields<ItemDetails>): void {
    const details = { ...(detailsOf(this.state, itemId) ?? create(ItemDetailsSchema, { itemId })), ...fields };
    this.entry.details = [...this.entry.details.filter((each) => each.itemId !== itemId), details];
    this.folded = applyEntry(this.state, { details: [details] });
  }

  set(
    parts: Pick<Fields<Entry>, "identity" | "page" | "recap" | "control" | "scheduledPost" | "deliveredThrough">,
  ): void {
    Object.assign(this.entry, parts);
    this.folded = applyEntry(this.state, parts);
  }

  setControl(fields: Fields<Control>): void {
    this.set({ control: { ...this.state.control, ...fields } });
  }

  /** Adds a lease, or replaces the one on the same item. */
  setLease(init: MessageInitShape<typeof LeaseSchema>): Lease {
    const lease = create(LeaseSchema, init);
    this.release(lease.itemId);
    this.setControl({ leases: [...this.state.control.leases, lease] });
    return lease;
  }

  /** Gives a piece of work to this server. The token is new, which fences off whoever had it before. */
  startLease(itemId: number, lostAttempts = 0): void {
    const token = `${this.serverId}:${this.state.cursor}:${itemId}`;
    this.startedLeases.push(this.setLease({ itemId, token, expireTime: this.now + leaseMs, lostAttempts }));
  }

  release(itemId: number): void {
    this.setControl({ leases: this.state.control.leases.filter((lease) => lease.itemId !== itemId) });
  }
}
