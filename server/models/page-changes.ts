import { create } from "@bufbuild/protobuf";
import { type PageChange, PageChangeSchema } from "../../gen/ts/sidecall/admin/v1/recap_pb.js";
import type { PageContext } from "../../gen/ts/sidecall/v1/tool_pb.js";
import { stringifyJson } from "../json.js";
import type { Cuts } from "./cuts.js";
import { type HistoryItem, pageChangeIn, unreadIn } from "./history.js";
import { type StateFact, stateNewsOf } from "./state-news.js";

// A step is told only what has changed on the page. That is stored with the step and stays where it was said, so
// that each prompt begins with the last one.

export interface PageFacts {
  /** The page's reason for each tool that it cannot run now. */
  unavailable: ReadonlyMap<string, string>;
  context: readonly PageContext[];
  states: readonly StateFact[];
}

/** How the page differs from what the prompt says of it. So an entry that has been cut is told again. */
export function pageChangeOf(history: readonly HistoryItem[], cuts: Cuts, page: PageFacts): PageChange | undefined {
  // An answer that the provider has paused must go back with nothing after it.
  if (unreadIn(history).length === 0) return undefined;
  const told = new Map<string, string>();
  let toldUnavailable = "{}";
  for (const change of history.flatMap((each) => pageChangeIn(each, cuts) ?? [])) {
    for (const { name, valueJson } of change.context) told.set(name, valueJson);
    for (const name of change.removedNames) told.delete(name);
    toldUnavailable = change.unavailableJson || toldUnavailable;
  }
  const now = new Map(page.context.map((entry) => [entry.name, entry]));
  const context = [...now.values()].filter(({ name, valueJson }) => told.get(name) !== valueJson);
  const removedNames = [...told.keys()].filter((name) => !now.has(name));
  const unavailable = stringifyJson(Object.fromEntries(page.unavailable));
  const unavailableJson = unavailable === toldUnavailable ? "" : unavailable;
  const states = stateNewsOf(history, cuts, page.states);
  if (context.length + removedNames.length + states.length === 0 && !unavailableJson) return undefined;
  return create(PageChangeSchema, { context, removedNames, unavailableJson, states });
}
