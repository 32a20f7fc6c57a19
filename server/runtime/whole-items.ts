import type { Event } from "../../gen/ts/sidecall/v1/event_pb.js";
import { ItemState } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { unreachable } from "../engine/items.js";
import type { SessionState } from "../engine/state.js";
import { contentBytes, lengthOf } from "../sizes.js";
import type { Journal } from "./journal.js";
import { itemEvent } from "./parts.js";
import { findItem } from "./reads.js";

/**
 * The same change for a client with no reducer: each item whole, once it has stopped streaming. Undefined once that is
 * plainly too much for one message.
 */
export async function asWholeItems(journal: Journal, state: SessionState, events: readonly Event[]) {
  const whole: Event[] = [];
  let length = 0;
  for (const event of events) {
    const { isSent, resendsItem } = formWithoutReducer(event);
    const item = resendsItem ? await findItem(journal, state, event.itemId) : undefined;
    if (item) whole.push(itemEvent(item));
    length += lengthOf(item);
    if (length > contentBytes) return undefined;
    if (isSent) whole.push(event);
  }
  return whole;
}

/** Whether such a client gets the event itself, and whether it gets the item that the event has changed. */
function formWithoutReducer({ kind }: Event): { isSent?: boolean; resendsItem?: boolean } {
  switch (kind.case) {
    case "item":
      return { isSent: kind.value.state !== ItemState.STREAMING };
    case "removal":
    case "run":
    case "title":
    case "handoff":
      return { isSent: true };
    case "state":
      return { isSent: true, resendsItem: kind.value.undoes };
    case "end":
    case "feedback":
    case "progress":
      return { resendsItem: true };
    case "delta":
    case "patch":
    case undefined:
      return {};
    default:
      return unreachable(kind);
  }
}
