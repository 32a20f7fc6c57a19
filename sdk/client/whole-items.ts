import { type Item, ItemState } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { withText } from "../timeline/reducer.js";
import type { Api } from "./api.js";

/** The items, with the rest of each that was too big for one response. One that cannot be read stays as it is. */
export function wholeItems(api: Api, sessionId: string, items: Item[]): Promise<Item[]> {
  async function read(itemId: number): Promise<Item> {
    let { item, nextOffset: offset } = await api.retrying("getItem", { sessionId, itemId });
    while (offset > 0) {
      const part = await api.retrying("getItem", { sessionId, itemId, offset });
      const { text, inputJson, propsJson } = Object(part.item?.content.value);
      [item, offset] = [withText(item as Item, text ?? inputJson ?? propsJson), part.nextOffset];
    }
    return item as Item;
  }
  // The deltas that follow would be in a later copy of a streaming item already.
  return Promise.all(
    items.map((item) => (item.abridged && item.state !== ItemState.STREAMING ? read(item.id).catch(() => item) : item)),
  );
}
