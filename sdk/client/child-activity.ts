import type { ChatItem, ToolCallItem } from "./state.js";

/** Each call as it was last shown with its activity. */
const known = new WeakMap<ChatItem, ToolCallItem>();

/** Moves what subagents do into the `activity` of their calls. What a person must see or answer stays where it is. */
export function withActivity(items: ChatItem[]): ChatItem[] {
  if (!items.some(isActivity)) return items;
  const activities = new Map<number | undefined, ChatItem[]>();
  for (const item of items.filter(isActivity)) {
    const id = item.child?.callItemId;
    activities.set(id, [...(activities.get(id) ?? []), item]);
  }
  return items.flatMap((item) => {
    const activity = activities.get(item.id);
    if (!activity || item.type !== "tool") return isActivity(item) ? [] : item;
    const before = known.get(item)?.activity;
    if (before?.length !== activity.length || activity.some((each, index) => each !== before[index])) {
      known.set(item, { ...item, activity });
    }
    return known.get(item) as ToolCallItem;
  });
}

function isActivity(item: ChatItem): boolean {
  if (!item.child) return false;
  if (item.type !== "tool") return item.type === "reasoning";
  const asks = item.status === "awaiting-approval" || item.approved !== undefined;
  return !asks && !item.stateCall && (item.status === "preparing" || item.mode === "backend" || !item.mode);
}
