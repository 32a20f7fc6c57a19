import type { ItemDetails, StoredItem } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import { type Item, ItemState } from "../../gen/ts/sidecall/v1/timeline_pb.js";

export interface HistoryItem {
  item: Item;
  details?: ItemDetails;
}

/** The items that the model reads: what it wrote, and what the user sent it. */
export function historyOf(stored: readonly StoredItem[]): HistoryItem[] {
  return stored.filter((each): each is StoredItem & HistoryItem => {
    const { stepId, state, content } = each.item as Item;
    return stepId > 0 || (state === ItemState.COMPLETE && (content.case === "message" || content.case === "action"));
  });
}

/** An estimate that errs high for English. A provider's refusal corrects it when it errs low. */
export function tokensOf(history: readonly HistoryItem[]): number {
  let characters = 0;
  for (const { item, details } of history) {
    const { content } = item;
    if (content.case === "message" || content.case === "reasoning") characters += content.value.text.length;
    if (content.case === "widget") characters += content.value.propsJson.length;
    if (content.case === "action") characters += content.value.payloadJson.length;
    if (content.case === "toolCall") {
      const { inputJson, reason, result = details?.result } = content.value;
      characters += inputJson.length + reason.length + (result?.value.value?.length ?? 0);
    }
  }
  return history.length * 8 + characters / 3;
}

/** Drops whole turns from the front until the rest fits, but never the last turn. */
export function fitHistory(history: readonly HistoryItem[], tokens: number): readonly HistoryItem[] {
  let size = tokensOf(history);
  if (size <= tokens) return history;
  const lastTurnId = history.at(-1)?.item.turnId;
  let droppedTurnId: number | undefined;
  // A quarter more than needed goes, so that the prompt's start, and its cache, hold for many turns.
  const start = history.findIndex((each) => {
    const { turnId } = each.item;
    if (turnId === lastTurnId || (turnId !== droppedTurnId && size <= tokens * 0.75)) return true;
    droppedTurnId = turnId;
    size -= tokensOf([each]);
    return false;
  });
  return history.slice(start);
}
