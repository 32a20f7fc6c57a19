import type { ReactNode } from "react";
import type { NoticeItem } from "../client/state.js";
import { endedSentenceOf } from "./call-words.js";
import type { ItemProps } from "./parts.js";
import { useDeveloperNote } from "./problem.js";
import { useStrings } from "./provider.js";
import { fill, fillList, fillTime, type Strings } from "./strings.js";

/** A word from the server, in the chat's language. Only the app's own notice shows its `text`. */
export function Notice({ item }: ItemProps<NoticeItem>): ReactNode {
  const strings = useStrings();
  useDeveloperNote(item.kind === "run-failed" ? item.text : undefined);
  return (
    <div className="sc-note" data-kind={item.kind}>
      {item.kind ? sentenceOf(item, strings) : <bdi>{item.text}</bdi>}
      {item.kind === "call-stands" && <div className="sc-meta">{strings.notice[item.kind]}</div>}
      {item.errorId && <div className="sc-meta">{fill(strings.errorId, item.errorId)}</div>}
    </div>
  );
}

function sentenceOf(item: NoticeItem, strings: Strings): string | undefined {
  const { kind, cause, endedCall, operator, retryTime, fileNames = [strings.someFiles] } = item;
  if (endedCall) return endedSentenceOf(endedCall, strings);
  if (cause) return strings.noticeCause[cause];
  if (!kind || kind === "call-ended") return undefined;
  if (retryTime) return fillTime(strings, kind === "run-failed" ? strings.busyUntil : strings.notice[kind], retryTime);
  return fillList(strings, strings.notice[kind], operator ? [operator] : fileNames);
}
