import { timestampMs } from "@bufbuild/protobuf/wkt";
import type { StepReport } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import type { Item } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { type ToolCall, ToolCallState, ToolMode } from "../../gen/ts/sidecall/v1/tool_pb.js";
import { callOf, isSettled } from "../../sdk/timeline/calls.js";
import { atMost, type Clock } from "../clock.js";
import type { Report } from "../diagnostics.js";
import type { Change } from "../engine/change.js";
import { endsRunInFailure, hasFailed } from "../engine/failures.js";
import { detailsOf } from "../engine/state.js";
import { reportIn } from "../engine/usage.js";
import { happeningsOf } from "../runtime/announce.js";
import type { Store } from "../store/store.js";
import { type Measure, quarterMs, type Tally } from "../store/tallies.js";
import { earliestStartOf, ownToolName } from "../telemetry/facts.js";
import { costOf, currencyOf, type Prices } from "./prices.js";

/** Counts what this server commits, for the charts. A crash loses the last second. */
export interface Activity {
  /** Of the costs. Empty if the app gives no prices. */
  currency: string;
  note(change: Change): void;
  /** Stores what has been counted so far. */
  flush(): Promise<void>;
  close(): Promise<void>;
}

const flushMs = 1_000;
/** A call that ends on another server is never seen again, so the oldest are forgotten. */
const maxStarted = 10_000;

export function createActivity(
  store: Store,
  report: Report,
  clock: Clock,
  { waitUntil, prices }: { waitUntil?: (work: Promise<unknown>) => void; prices?: Prices },
): Activity {
  const pending = new Map<string, Tally>();
  const started = new Map<string, number>();
  let flushed = Promise.resolve();

  function add({ now, state }: Change, measure: Measure, value: number, { tool = "", time = now } = {}): void {
    const { tenantId = "", agent = "" } = state.identity ?? {};
    const about = { time: time - (time % quarterMs), tenantId, agent, measure, tool };
    const key = JSON.stringify(about);
    const isFirst = pending.size === 0;
    const { count = 0, total = 0, highest = 0 } = pending.get(key) ?? {};
    pending.set(key, { ...about, count: count + 1, total: total + value, highest: Math.max(highest, value) });
    if (!isFirst) return;
    const done = new Promise<void>((resolve) => clock.after(flushMs, resolve).unref()).then(flush);
    waitUntil?.(done);
  }

  function noteCall(change: Change, item: Item, call: ToolCall): void {
    if (call.state === ToolCallState.EXECUTING && !started.has(call.callId)) {
      if (started.size >= maxStarted) started.delete(started.keys().next().value ?? "");
      started.set(call.callId, change.now);
    }
    if (!isSettled(call) || call.form) return;
    const startTime = started.get(call.callId) ?? earliestStartOf(item, call);
    started.delete(call.callId);
    // By when the call was made, as in the search index, so that a figure and its sessions agree.
    const about = { tool: ownToolName(change, item, call), time: item.createTime && timestampMs(item.createTime) };
    add(change, "call", 1, about);
    if (hasFailed(call)) add(change, "failedCall", 1, about);
    const ran =
      call.state === ToolCallState.SUCCEEDED || (hasFailed(call) && detailsOf(change.state, item.id)?.attempts);
    if (ran && call.mode !== ToolMode.HUMAN) add(change, "callMs", Math.max(0, change.now - startTime), about);
  }

  function noteRequest(change: Change, request: StepReport): void {
    add(change, "inputTokens", request.inputTokens);
    add(change, "outputTokens", request.outputTokens);
    if (request.cachedInputTokens) add(change, "cachedInputTokens", request.cachedInputTokens);
    // Nobody waits for the first token of a helper call.
    if (request.firstTokenMs && !request.purpose) add(change, "firstTokenMs", request.firstTokenMs);
    const cost = costOf(prices, request);
    if (cost !== undefined) add(change, "cost", cost);
  }

  function flush(): Promise<void> {
    const tallies = [...pending].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, tally]) => tally);
    pending.clear();
    flushed = flushed
      .then(() => store.addTallies(tallies))
      .catch((error) => void report("Storing the counts for the charts failed", error));
    return flushed;
  }

  return {
    currency: currencyOf(prices),
    note(change) {
      const request = reportIn(change.entry);
      if (request) noteRequest(change, request);
      for (const happening of happeningsOf(change)) {
        if (happening.type !== "item") continue;
        if (endsRunInFailure(happening.item)) add(change, "failedRun", 1);
        const call = callOf(happening.item);
        if (call) noteCall(change, happening.item, call);
      }
    },
    flush,
    // A database that is out of reach must not hold up a shutdown for the sake of a chart.
    close: () => atMost(clock, flushMs, flush()),
  };
}
