import { toJson } from "@bufbuild/protobuf";
import { type ReactNode, useLayoutEffect, useMemo, useRef } from "react";
import {
  type Event,
  HandoffState,
  type Item,
  ItemState,
  type LogRecord,
  LogRecordSchema,
  Rating,
  Role,
  RunState,
  ToolCallState,
} from "sidecall/protocol";
import { dateAndTime, timeOfDay, wordsOf } from "./format.js";
import { Fold, Json } from "./parts.js";

interface EventsProps {
  records: readonly LogRecord[];
  position: number;
  moveTo(position: number): void;
}

/** How many rows are drawn on each side of the current one. */
const reach = 100;

/** A row for each record that does more than stream. The current one follows the slider, and moves it. */
export function Events({ records, position, moveTo }: EventsProps): ReactNode {
  const rows = useMemo(() => records.flatMap((record, at) => (isNotable(record) ? { record, at } : [])), [records]);
  const index = rows.findLastIndex(({ at }) => at <= position);
  const current = rows[index];
  const list = useRef<HTMLOListElement>(null);
  useLayoutEffect(() => {
    const row = current?.record && list.current?.querySelector<HTMLElement>("[aria-current=true]");
    if (row && list.current) keepInView(list.current, row);
  }, [current?.record]);
  const record = records[position];
  return (
    <>
      <ol ref={list} className="events scrolls">
        {rows.slice(Math.max(0, index - reach), index + reach).map(({ record, at }) => (
          <li key={`${record.cursor} ${at}`} data-later={at > position}>
            <button type="button" aria-current={record === current?.record} onClick={() => moveTo(at)}>
              <time className="muted">{timeOfDay(record.time)}</time>
              <span>{linesOf(record).join("\n")}</span>
            </button>
          </li>
        ))}
      </ol>
      <Fold summary={`Record ${record?.cursor} as JSON`}>
        {() => record && <Json value={toJson(LogRecordSchema, record)} />}
      </Fold>
    </>
  );
}

// Not scrollIntoView, which would move the page too.
function keepInView(list: HTMLElement, { offsetTop, offsetHeight }: HTMLElement): void {
  list.scrollTop = Math.min(offsetTop, Math.max(list.scrollTop, offsetTop + offsetHeight - list.clientHeight));
}

function isNotable({ events, step, manifest, recap, modelFailure, scheduledPost }: LogRecord): boolean {
  return (
    Boolean(step || manifest || recap || modelFailure || scheduledPost) ||
    events.some(({ kind }) => kind.case !== "delta" && kind.case !== "patch")
  );
}

function linesOf({ events, step, manifest, recap, helperCall, modelFailure, scheduledPost }: LogRecord): string[] {
  // An item may change more than once in a record, and only its last state was ever shown.
  const subjects = new Map(
    events.map((event, index) => [event.kind.case === "item" ? `item ${event.kind.value.id}` : index, event]),
  );
  return [
    manifest ? `page: ${manifest.tools.length} tools, ${manifest.context.length} pieces of context` : "",
    helperCall ? `${helperCall.purpose} by ${helperCall.modelId}` : "",
    recap
      ? `recap: ${recap.endId ? `a summary up to #${recap.endId}` : "no summary"}, ${recap.effects.length} effects`
      : "",
    modelFailure ? `step ${modelFailure.stepId}: a request to ${modelFailure.modelId} failed` : "",
    scheduledPost ? `post scheduled for ${dateAndTime(scheduledPost.deliverTime)}` : "",
    step ? `step ${step.id} ended` : "",
    ...[...subjects.values()].map(lineOf),
  ].filter(Boolean);
}

function lineOf({ itemId, kind }: Event): string {
  switch (kind.case) {
    case "item":
      return `#${kind.value.id} ${itemLine(kind.value)}`;
    case "end":
      return `#${itemId} ${wordsOf(ItemState, kind.value)}`;
    case "removal":
      return `removed #${kind.value.itemIds.join(", #")}`;
    case "run":
      return `run ${wordsOf(RunState, kind.value.state)} ${kind.value.errorMessage}`;
    case "state":
      return `state ${kind.value.name}, version ${kind.value.version}`;
    case "title":
      return `title: ${kind.value}`;
    case "handoff":
      return `handoff ${wordsOf(HandoffState, kind.value.state)} ${kind.value.operatorName || kind.value.reason}`;
    case "progress": {
      const { share, text } = kind.value;
      return `#${itemId} progress ${share === undefined ? "" : `${Math.round(share * 100)}% `}${text}`;
    }
    case "feedback": {
      const { rating, comment } = kind.value;
      return `#${itemId} ${rating ? `rated ${wordsOf(Rating, rating)} ${comment}` : "rating taken back"}`;
    }
    default:
      return "";
  }
}

function itemLine({ content, state, posted }: Item): string {
  const itemState = state === ItemState.COMPLETE ? "" : wordsOf(ItemState, state);
  switch (content.case) {
    case "message":
      if (content.value.operatorName) return `message from ${content.value.operatorName}`;
      return `${posted ? "posted" : wordsOf(Role, content.value.role || Role.ASSISTANT)} message ${itemState}`;
    case "toolCall":
      return `${content.value.name} ${wordsOf(ToolCallState, content.value.state)}`;
    case "widget":
    case "action":
      return `${content.case} ${content.value.name} ${itemState}`;
    case "notice":
      return `notice: ${content.value.text} ${content.value.errorId}`;
    default:
      return `${content.case ?? "item"} ${itemState}`;
  }
}
