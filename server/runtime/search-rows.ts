import { timestampMs } from "@bufbuild/protobuf/wkt";
import type { ItemDetails, StoredItem } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import type { Item } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { endsRunInFailure, hasFailed } from "../engine/failures.js";
import { isOwnTool } from "../engine/own-tool.js";
import type { SessionState } from "../engine/state.js";
import type { SearchRow } from "../store/search.js";
import { termOfFact, termsOfText } from "../store/search-terms.js";
import { quarterMs } from "../store/tallies.js";
import type { Services } from "./job.js";

/** A message is indexed in its own commit, which must stay short. This is about 15,000 words of English. */
const termsInItem = 3_000;
const charactersInItem = 128 * 1024;
const sessionsAtOnce = 200;

export function searchRowsOf(state: SessionState, finished: readonly StoredItem[]): SearchRow[] {
  return finished.flatMap(({ item, details }) => {
    if (!item) return [];
    // Only what masking never hides: what a tool has made may quote a sensitive payload.
    const message = item.content.case === "message" && !details?.ownerItemId ? item.content.value : undefined;
    const text = message ? [...message.attachments.map(({ name }) => name), message.text].join(" ") : "";
    const terms = [...factsOf(state, item, details), ...termsOfText(text.slice(0, charactersInItem), termsInItem)];
    const time = item.createTime ? timestampMs(item.createTime) : 0;
    return message || terms.length > 0 || item.stepId > 0 ? [rowOf(item.id, time, terms)] : [];
  });
}

export function titleRowOf(title: string): SearchRow {
  return rowOf(0, 0, termsOfText(title, termsInItem));
}

/**
 * Says that a request to a model ended at this time. A request may leave no item, so each quarter of an hour with any has a
 * row of its own, as it has in Activity's sums.
 */
export function requestRowOf(time: number): SearchRow {
  return rowOf(-Math.floor(time / quarterMs), time, [termOfFact("step")]);
}

function rowOf(itemId: number, time: number, terms: string[]): SearchRow {
  return { itemId, time, terms: ` ${terms.join(" ")} ` };
}

function* factsOf(state: SessionState, item: Item, details: ItemDetails | undefined): Generator<string> {
  const { content, feedback, child } = item;
  if (feedback?.rating) yield termOfFact("rating", feedback.rating);
  if (endsRunInFailure(item)) yield termOfFact("failedRun");
  if (content.case === "notice" && content.value.errorId) yield termOfFact("error", content.value.errorId);
  // What a subagent did is found in its own session.
  if (child) return;
  // A tool's question has the tool's name, and is no call of it.
  if (content.case !== "toolCall" || content.value.form) return;
  const { name, reason } = content.value;
  const isFailure = hasFailed(content.value);
  yield termOfFact("tool", name);
  if (isFailure) yield* [termOfFact("failedTool", name), termOfFact("failedTool")];
  if (!isOwnTool(state, details, content.value)) {
    yield termOfFact("otherTool");
    if (isFailure) yield termOfFact("failedOtherTool");
  }
  const errorId = /\berror \(?([0-9a-f]{12})\b/.exec(reason)?.[1];
  if (errorId) yield termOfFact("error", errorId);
}

/** Indexes some of the sessions that were stored before there was an index. Says whether any were left. */
export async function indexOldSessions({ store, journal }: Services): Promise<boolean> {
  const ids = await store.unindexedSessions(sessionsAtOnce);
  for (const id of ids) {
    const state = await journal.read(id);
    await store.addSearchRow(id, titleRowOf(state.title));
    for await (const items of journal.pages(state, 0)) {
      const stepTimes = items.flatMap(({ item }) =>
        item?.stepId && item.createTime ? timestampMs(item.createTime) : [],
      );
      const requests = new Map(stepTimes.map(requestRowOf).map((row) => [row.itemId, row]));
      for (const item of items) for (const row of searchRowsOf(state, [item])) await store.addSearchRow(id, row);
      for (const row of requests.values()) await store.addSearchRow(id, row);
    }
  }
  await store.noteIndexed(ids.at(-1));
  return ids.length > 0;
}
