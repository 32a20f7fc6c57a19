import type { ReactNode } from "react";
import { type Removal, removalByEdit } from "../client/removals.js";
import type { ToolCallItem } from "../client/state.js";
import { withTitle } from "./call-words.js";
import { useChatState, useStrings } from "./provider.js";
import { fillCount, fillList, type Strings } from "./strings.js";

/** More names than this would hide the editor. */
const mostNames = 5;

/** Says what would go, what would be undone, and what would not. */
export function removalSentences({ isAny, messages, takenBack, standing }: Removal, strings: Strings): string[] {
  const { removal } = strings;
  return [
    messages > 0 ? fillCount(strings, removal.messages, messages) : isAny && removal.answer,
    takenBack.length > 0 && fillList(strings, removal.takenBack, namesOf(takenBack)),
    standing.length > 0 && fillList(strings, removal.standing, namesOf(standing)),
  ].filter((sentence) => sentence !== false);
}

function namesOf(calls: ToolCallItem[]): string[] {
  const names = [...new Set(calls.map((call) => call.summary ?? withTitle(call).title))];
  return names.length > mostNames ? [...names.slice(0, mostNames - 1), "…"] : names;
}

/** Goes in the editor of one of the user's messages. */
export function EditWarning({ itemId }: { itemId: number }): ReactNode {
  const items = useChatState((state) => state.items);
  return removalSentences(removalByEdit(items, itemId), useStrings()).map((text) => <div key={text}>{text}</div>);
}
