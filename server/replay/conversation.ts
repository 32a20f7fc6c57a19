import { create } from "@bufbuild/protobuf";
import type { ItemNote, LogRecord, Owner, Step } from "../../gen/ts/sidecall/admin/v1/record_pb.js";
import { StoredItemSchema } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import type { Event } from "../../gen/ts/sidecall/v1/event_pb.js";
import { type Run, RunState } from "../../gen/ts/sidecall/v1/session_pb.js";
import { type Item, ItemState } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { type Manifest, ToolCallState } from "../../gen/ts/sidecall/v1/tool_pb.js";
import { callOf, isSettled } from "../../sdk/timeline/calls.js";
import { applyEvents } from "../../sdk/timeline/reducer.js";
import { type HistoryItem, historyOf } from "../models/history.js";

/** Who the user was, and what their page showed and could do. */
export interface Scene {
  owner?: Owner;
  manifest?: Manifest;
}

/** The fold of a session's records. */
export interface Conversation {
  items: readonly Item[];
  /** What the model reads of those, in its order. */
  history: HistoryItem[];
  /** Those that reached their end, by id. */
  steps: Map<number, Step>;
  /** As each step began, by its id. */
  scenes: Map<number, Scene>;
  /** The last word on each turn's run, by the turn's id. */
  runs: Map<number, { run: Run; scene: Scene }>;
  /** The ids of the calls that waited for approval, or would have but for a grant. */
  asked: Set<number>;
  /** Each call's input and widget's props as the model wrote them, before any schema's defaults, by the item's id. */
  written: Map<number, string>;
  /** The ids of the items whose payloads are left out. */
  masked: Set<number>;
}

export function conversationOf(records: readonly LogRecord[]): Conversation {
  const steps: Conversation["steps"] = new Map();
  const scenes: Conversation["scenes"] = new Map();
  const runs: Conversation["runs"] = new Map();
  const asked = new Set<number>();
  const notes = new Map<number, ItemNote>();
  let scene: Scene = {};
  let lastStart = scene;
  let run: Run | undefined;
  const noteStep = (id: number): unknown => scenes.has(id) || scenes.set(id, lastStart);

  for (const record of records) {
    scene = { owner: record.owner ?? scene.owner, manifest: record.manifest ?? scene.manifest };
    const mayStartStep = record.step || record.events.some((event) => mayLeadToStep(event, run));
    for (const { kind } of record.events) {
      if (kind.case === "run") {
        run = kind.value;
        runs.set(run.turnId, { run, scene });
      }
      if (kind.case !== "item") continue;
      noteStep(kind.value.stepId);
      const call = callOf(kind.value);
      if (call?.state === ToolCallState.AWAITING_APPROVAL || call?.approval) asked.add(kind.value.id);
    }
    for (const note of record.notes) notes.set(note.itemId, note);
    if (record.step) {
      steps.set(record.step.id, record.step);
      noteStep(record.step.id);
    }
    if (mayStartStep) lastStart = scene;
  }

  const events = records.flatMap((record) => record.events);
  const { items } = applyEvents({ items: [] }, events);
  const stored = items.map((item) => {
    const { result, afterStepId, pageChange, receipt, widgetVersions } = notes.get(item.id) ?? {};
    const { provider, modelId } = steps.get(item.stepId) ?? {};
    const details = { result, afterStepId, pageChange, receipt, widgetVersions, provider, modelId };
    return create(StoredItemSchema, { item, details });
  });
  const masked = new Set([...notes.values()].filter((note) => note.masked).map((note) => note.itemId));
  return { items, history: historyOf(stored), steps, scenes, runs, asked, written: writtenIn(events), masked };
}

function writtenIn(events: readonly Event[]): Map<number, string> {
  const written = new Map<number, string>();
  for (const { itemId, kind } of events) {
    if (kind.case === "item" && kind.value.state === ItemState.STREAMING) {
      const { id, content } = kind.value;
      if (content.case === "toolCall") written.set(id, content.value.inputJson);
      if (content.case === "widget") written.set(id, content.value.propsJson);
    }
    if (kind.case === "delta" && written.has(itemId)) written.set(itemId, written.get(itemId) + kind.value);
  }
  return written;
}

/** The log does not keep where a step began, but that is the last of these before its first output. */
function mayLeadToStep({ kind }: Event, before: Run | undefined): boolean {
  if (kind.case === "run") return before?.state !== RunState.RUNNING || before.turnId !== kind.value.turnId;
  const call = kind.case === "item" && callOf(kind.value);
  return kind.case === "removal" || Boolean(call && isSettled(call));
}
