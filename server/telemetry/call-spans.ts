import type { Tracer } from "@opentelemetry/api";
import type { Item } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { type ToolCall, ToolCallState } from "../../gen/ts/sidecall/v1/tool_pb.js";
import { nameOf, wireModes } from "../../sdk/contract/wire-names.js";
import { isSettled } from "../../sdk/timeline/calls.js";
import type { Change } from "../engine/change.js";
import { hasFailed } from "../engine/failures.js";
import { detailsOf } from "../engine/state.js";
import { mayBeSensitive } from "../replay/mask.js";
import { earliestStartOf, ownToolName } from "./facts.js";
import type { Instruments } from "./instruments.js";
import { markFailed, type RunSpan } from "./run-spans.js";

export interface CallTracing {
  tracer: Tracer;
  instruments: Instruments;
  recordContent: boolean;
}

/** Begins a call's span as it starts, wherever it runs, and ends it as it is settled. */
export function traceCall(tracing: CallTracing, run: RunSpan, change: Change, item: Item, call: ToolCall): void {
  const isStarting = call.state === ToolCallState.EXECUTING;
  if (call.form || !(isStarting || isSettled(call))) return;
  const name = ownToolName(change, item, call) || "_OTHER";
  const type = call.runByProvider ? "extension" : "function";
  const labels = { "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name, "gen_ai.tool.type": type };
  let started = run.calls.get(call.callId);
  if (!started) {
    const attributes = {
      ...labels,
      "gen_ai.tool.call.id": call.callId,
      "gen_ai.conversation.id": change.state.id,
      "sidecall.tool.mode": nameOf(wireModes, call.mode),
      "sidecall.tool.approved": call.approval?.approved,
    };
    const startTime = isStarting ? change.now : earliestStartOf(item, call);
    const options = { attributes, startTime: new Date(startTime) };
    started = { span: tracing.tracer.startSpan(`execute_tool ${name}`, options, run.context), startTime };
    run.calls.set(call.callId, started);
  }
  if (isStarting) return;

  const { span, startTime } = started;
  run.calls.delete(call.callId);
  const state = ToolCallState[call.state]?.toLowerCase() ?? "";
  span.setAttribute("sidecall.tool.state", state);
  if (tracing.recordContent && !mayBeSensitive(call)) {
    const result = call.result ?? detailsOf(change.state, item.id)?.result;
    span.setAttributes({
      "gen_ai.tool.call.arguments": call.inputJson,
      "gen_ai.tool.call.result": result?.value.value,
    });
  }
  const failure = hasFailed(call) ? markFailed(span, state) : {};
  tracing.instruments.toolDuration.record(Math.max(0, change.now - startTime) / 1_000, { ...labels, ...failure });
  span.end();
}
