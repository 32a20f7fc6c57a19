import { context, type MeterProvider, metrics, ROOT_CONTEXT, type TracerProvider, trace } from "@opentelemetry/api";
import { RunState } from "../../gen/ts/sidecall/v1/session_pb.js";
import { type Item, ItemState, NoticeKind, Role } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { callOf } from "../../sdk/timeline/calls.js";
import type { Change } from "../engine/change.js";
import { endsRunInFailure } from "../engine/failures.js";
import { isActive } from "../engine/run.js";
import { reportIn } from "../engine/usage.js";
import { happeningsOf } from "../runtime/announce.js";
import type { Telemetry } from "../runtime/observer.js";
import { type CallTracing, traceCall } from "./call-spans.js";
import { createInstruments } from "./instruments.js";
import { providerNameOf, traceModelRequest } from "./model-span.js";
import { createRunSpans, markFailed, type RunSpan, type RunSpans } from "./run-spans.js";

export interface OpenTelemetryOptions {
  /** Defaults to the global one. */
  tracerProvider?: TracerProvider;
  /** Defaults to the global one, which must then be set before `createSidecall` is called. */
  meterProvider?: MeterProvider;
  /** Puts messages, and the inputs and results of tools that are not sensitive, on spans. Defaults to false. */
  recordContent?: boolean;
}

/**
 * For `createSidecall({ telemetry })`: spans and metrics under OpenTelemetry's GenAI conventions.
 *
 * @example
 * const options = { agents, authenticate, telemetry: openTelemetry() };
 */
export function openTelemetry(options: OpenTelemetryOptions = {}): Telemetry {
  return () => {
    const tracer = (options.tracerProvider ?? trace).getTracer("sidecall");
    const instruments = createInstruments((options.meterProvider ?? metrics).getMeter("sidecall"));
    const tracing = { tracer, instruments, recordContent: options.recordContent === true };
    const runs = createRunSpans(tracer);
    return {
      committed: (change) => (change.erases ? runs.end(change.state.id) : traceChange(tracing, runs, change)),
      modelRequest(request, send) {
        // A wrap-up comes after its run's span has ended.
        const run = isActive(request.state) ? runs.of(request.state, false) : undefined;
        run?.span.setAttribute("gen_ai.provider.name", providerNameOf(request.model.provider));
        return traceModelRequest({ tracer, instruments, parent: run?.context ?? ROOT_CONTEXT }, request, send);
      },
      backendCall(sessionId, callId, work) {
        const run = runs.find(sessionId);
        const span = run?.calls.get(callId)?.span;
        return run && span ? context.with(trace.setSpan(run.context, span), work) : work();
      },
      streamsChanged: (by) => instruments.streams.add(by),
      close: runs.endAll,
    };
  };
}

function traceChange(tracing: CallTracing, runs: RunSpans, change: Change): void {
  const { state, entry } = change;
  const items = happeningsOf(change).flatMap((each) => (each.type === "item" ? each.item : []));
  const turnId = state.run?.turnId;
  // One entry can end a turn and begin the next.
  const before = runs.find(state.id);
  const previous = before?.state.run?.turnId === turnId ? undefined : before;
  const [current, earlier] = [true, false].map((isIn) => items.filter((item) => (item.turnId === turnId) === isIn));
  const takeIn = (run: RunSpan, own: Item[] = []): void => {
    for (const item of own) traceItem(tracing, run, change, item);
  };
  if (previous) takeIn(previous, earlier);
  const stepped = previous ?? before;
  const step = reportIn(entry);
  if (step && stepped) {
    stepped.inputTokens += step.inputTokens;
    stepped.cachedInputTokens += step.cachedInputTokens;
    stepped.cacheWriteInputTokens += step.cacheWriteInputTokens;
    stepped.outputTokens += step.outputTokens;
  }
  // A run that only rests here, or works elsewhere, gets no span for it.
  if (!before && change.startedLeases.length === 0 && !current?.some(callOf)) return;

  const run = runs.of(state, previous?.state.run?.state !== RunState.RUNNING);
  run.state = state;
  run.seenTime = change.now;
  run.timer.refresh();
  takeIn(run, current);
  if (!isActive(state)) runs.end(state.id);
}

function traceItem(tracing: CallTracing, run: RunSpan, change: Change, item: Item): void {
  const { content } = item;
  if (content.case === "toolCall") traceCall(tracing, run, change, item, content.value);
  if (content.case === "notice" && endsRunInFailure(item)) {
    markFailed(run.span, NoticeKind[content.value.kind]?.toLowerCase() ?? "_OTHER");
    if (content.value.errorId) run.span.setAttribute("sidecall.error.id", content.value.errorId);
  }
  if (content.case === "message" && tracing.recordContent && item.turnId > 0 && item.state !== ItemState.QUEUED) {
    run.said[content.value.role === Role.USER ? "user" : "assistant"].push(content.value.text);
  }
}
