import type { ItemDetails, StoredItem } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import { type Attachment, type Item, ItemState } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { unreachable } from "../engine/items.js";
import { bytesInToken } from "../engine/usage.js";

export interface HistoryItem {
  item: Item;
  details?: ItemDetails;
}

/** The items that the model reads, in the order in which it came to know them. */
export function historyOf(stored: readonly StoredItem[]): HistoryItem[] {
  const history: HistoryItem[] = [];
  /** Posts that came during a step, which may have gone on after them. */
  const held: HistoryItem[] = [];
  for (const each of stored as readonly HistoryItem[]) {
    const { stepId, state, content, posted } = each.item;
    const isInput = state === ItemState.COMPLETE && (content.case === "message" || content.case === "action");
    if (posted) held.push(each);
    else if (stepId > 0 || isInput) {
      while (held[0] && (stepId === 0 || (held[0].details?.afterStepId ?? 0) < stepId)) {
        history.push(held.shift() as HistoryItem);
      }
      history.push(each);
    }
  }
  return [...history, ...held];
}

export function attachmentsOf({ content }: Item): readonly Attachment[] {
  return content.case === "message" ? content.value.attachments : [];
}

/** An estimate that errs high for most languages. A provider's refusal corrects it when it errs low. */
export function tokensOf(history: readonly HistoryItem[]): number {
  let tokens = history.length * 8;
  for (const { item, details } of history) {
    for (const text of textsOf(item, details)) tokens += tokensIn(text);
    for (const { mediaType, size } of attachmentsOf(item)) {
      // Providers scale an image down, and read each page of a PDF as one.
      tokens += mediaType === "text/plain" ? size / 3 : 2_000 + (mediaType === "application/pdf" ? size / 200 : 0);
    }
  }
  return tokens;
}

/** What the model may read of an item. */
function textsOf({ content }: Item, details: ItemDetails | undefined): string[] {
  switch (content.case) {
    case "message":
    case "reasoning":
    case "notice":
      return [content.value.text];
    case "widget":
      return [content.value.propsJson];
    case "action":
      return [content.value.payloadJson];
    case "toolCall": {
      const { inputJson, reason, result = details?.result } = content.value;
      return [inputJson, reason, result?.value.value ?? ""];
    }
    case "source":
    case undefined:
      return [];
    default:
      return unreachable(content);
  }
}

export function tokensIn(text: string): number {
  return Buffer.byteLength(text) / bytesInToken;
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
