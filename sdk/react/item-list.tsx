import { memo, type ReactNode } from "react";
import type { ChatItem } from "../client/state.js";
import { ItemView } from "./item-view.js";

interface ItemListProps {
  /** In order of id. */
  items: readonly ChatItem[];
  imageOrigins: readonly string[] | undefined;
}

const idsInGroup = 64;

/**
 * Draws items in groups, so that React and the browser's layout pass over a long history a group at a time.
 * An item's group follows from its id, so loading older items remounts nothing.
 */
export function ItemList({ items, imageOrigins }: ItemListProps): ReactNode {
  const groups = new Map<number, ChatItem[]>();
  for (const item of items) {
    const key = Math.floor(item.id / idsInGroup);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return [...groups].map(([key, group]) => <Group key={key} items={group} imageOrigins={imageOrigins} />);
}

const Group = memo(
  function Group({ items, imageOrigins }: ItemListProps): ReactNode {
    return (
      <div className="sc-group">
        {items.map((item) => (
          <ItemView key={item.id} item={item} imageOrigins={imageOrigins} />
        ))}
      </div>
    );
  },
  (before, after) =>
    before.imageOrigins === after.imageOrigins &&
    before.items.length === after.items.length &&
    before.items.every((item, index) => item === after.items[index]),
);
