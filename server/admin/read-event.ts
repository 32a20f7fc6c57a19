import { create, fromBinary } from "@bufbuild/protobuf";
import { type SessionEvent, SessionEventSchema } from "../../gen/ts/sidecall/admin/v1/session_event_pb.js";
import { StoredEventSchema } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import type { Item } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { callOf } from "../../sdk/timeline/calls.js";
import { detailsOf } from "../engine/state.js";
import { paced } from "../pace.js";
import { maskedItem, mayBeSensitive } from "../replay/mask.js";
import type { ReadOptions } from "../replay/records.js";
import type { Journal } from "../runtime/journal.js";

/** Turns a row of the durable feed into what may leave the server. */
export async function readEvent(journal: Journal, bytes: Uint8Array, options?: ReadOptions): Promise<SessionEvent> {
  const { event = create(SessionEventSchema), ownerItemId } = await paced(() => fromBinary(StoredEventSchema, bytes));
  const { kind, sessionId } = event;
  if (kind.case === "item" && !options?.unmasked && (await isSecret(journal, sessionId, kind.value, ownerItemId))) {
    kind.value = maskedItem(kind.value);
  }
  return event;
}

/** A sensitive call is secret, as is all that comes of it. If an item's maker has left the timeline, nobody can tell. */
async function isSecret(journal: Journal, sessionId: string, item: Item, ownerItemId = 0): Promise<boolean> {
  const call = callOf(item);
  if (call && mayBeSensitive(call)) return true;
  const { content } = item;
  const endedId = content.case === "notice" ? content.value.endedCall?.itemId : undefined;
  const makerId = content.case === "action" ? content.value.widgetId : (endedId ?? ownerItemId);
  if (makerId === 0) return false;
  const state = await journal.read(sessionId);
  const open = state.items.find(({ id }) => id === makerId);
  const [maker] = open
    ? [{ item: open, details: detailsOf(state, makerId) }]
    : (await journal.page(state, { from: makerId, before: makerId + 1 })).items;
  return !maker?.item || isSecret(journal, sessionId, maker.item, maker.details?.ownerItemId);
}
