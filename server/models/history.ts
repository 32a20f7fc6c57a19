import { create } from "@bufbuild/protobuf";
import type { PageChange } from "../../gen/ts/sidecall/admin/v1/recap_pb.js";
import type { ItemDetails, StoredItem } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import { type Attachment, AttachmentSchema, type Item, ItemState } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { callOf } from "../../sdk/timeline/calls.js";
import { unreachable } from "../engine/items.js";
import { bytesInToken } from "../engine/usage.js";
import { type Cuts, lengthShown, readAgainName } from "./cuts.js";
import { editNoteOf, proposedInputOf } from "./edits.js";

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
    // An edit has taken this background call from the model, and left its card.
    if (posted && content.case === "toolCall") continue;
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

/** The image or PDF that this call asked to read again, which its result names. */
export function rereadFilesOf(each: HistoryItem): Attachment[] {
  const result = callOf(each.item)?.name === readAgainName ? resultTextOf(each) : "";
  return result.startsWith('{"shownNext":{') ? [create(AttachmentSchema, JSON.parse(result).shownNext)] : [];
}

/** The files that an item brings into the prompt. */
export function filesOf(each: HistoryItem): Attachment[] {
  return [...attachmentsOf(each.item), ...rereadFilesOf(each)];
}

/** A call's result, whether or not the page may see it. A background call's is with the notice of its end. */
export function resultTextOf({ item, details }: HistoryItem): string {
  if (callOf(item)?.background) return "";
  return (callOf(item)?.result ?? details?.result)?.value.value ?? "";
}

/** What has come since the model last wrote: the results of that step's calls, and then the inputs. */
export function unreadIn(history: readonly HistoryItem[]): HistoryItem[] {
  const last = history.findLastIndex(({ item }) => item.stepId > 0);
  const stepId = history[last]?.item.stepId;
  return history.filter(({ item }, index) => index > last || (item.stepId === stepId && isAnswered(item)));
}

/** Whether the next step reads an outcome for this from the app. */
export function isAnswered({ content }: Item): boolean {
  if (content.case !== "toolCall") return content.case === "widget";
  return !content.value.runByProvider && !content.value.form;
}

/** An estimate that errs high for most languages. A provider's refusal corrects it when it errs low. */
export function tokensOf(history: readonly HistoryItem[], cuts: Cuts): number {
  let tokens = history.length * 8;
  for (const each of history) {
    const { item } = each;
    for (const text of textsOf(item)) tokens += tokensIn(text);
    for (const { propsJson } of each.details?.widgetVersions.slice(0, -1) ?? []) tokens += tokensIn(propsJson);
    for (const { name, valueJson } of pageChangeIn(each, cuts)?.context ?? []) tokens += tokensIn(name + valueJson);
    for (const { edits } of pageChangeIn(each, cuts)?.states ?? [])
      tokens += tokensIn(JSON.stringify(edits.map(({ change }) => change)));
    const result = each.details?.providerResult?.valueJson ?? resultTextOf(each);
    tokens += tokensIn(result.slice(0, lengthShown(result.length, item.id, cuts)));
    for (const { mediaType, size } of filesOf(each)) {
      if (mediaType === "text/plain") tokens += lengthShown(size, item.id, cuts) / bytesInToken;
      // Providers scale an image down, and read each page of a PDF as one.
      else tokens += 2_000 + (mediaType === "application/pdf" ? size / 200 : 0);
    }
  }
  return tokens;
}

/** What the step that made this item was told, if the prompt still has that. */
export function pageChangeIn({ item, details }: HistoryItem, cuts: Cuts): PageChange | undefined {
  return item.id >= Math.max(cuts.excerptEndId, cuts.omittedEndId) ? details?.pageChange : undefined;
}

/** What the model may read of an item, less what can become an excerpt. */
function textsOf({ content }: Item): string[] {
  switch (content.case) {
    case "message":
      return [
        content.value.text,
        ...content.value.mentions.map(({ type, id, text, dataJson }) => type + id + text + dataJson),
      ];
    case "reasoning":
    case "notice":
      return [content.value.text];
    case "widget":
      return [content.value.propsJson];
    case "action":
      return [content.value.payloadJson];
    case "toolCall":
      return [proposedInputOf(content.value), editNoteOf(content.value), content.value.reason];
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
