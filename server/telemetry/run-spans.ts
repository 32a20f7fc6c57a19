import {
  type Attributes,
  type Context,
  context,
  ROOT_CONTEXT,
  type Span,
  SpanStatusCode,
  type Tracer,
  trace,
} from "@opentelemetry/api";
import { RunState } from "../../gen/ts/sidecall/v1/session_pb.js";
import type { SessionState } from "../engine/state.js";

/** A run's span, and what is gathered for it. */
export interface RunSpan {
  span: Span;
  /** The parent of its steps and calls. */
  context: Context;
  /** The spans of the calls that have started, by call id. */
  calls: Map<string, { span: Span; startTime: number }>;
  /** As this server last saw it. */
  state: SessionState;
  seenTime: number;
  inputTokens: number;
  cachedInputTokens: number;
  cacheWriteInputTokens: number;
  outputTokens: number;
  /** Its messages' text, if content is recorded. */
  said: { user: string[]; assistant: string[] };
  timer: NodeJS.Timeout;
}

/** A run may wait for days, or end on another server. Its span is held for this long with no news. */
const holdMs = 5 * 60_000;

export type RunSpans = ReturnType<typeof createRunSpans>;

/** The open span of each session's run on this server. */
export function createRunSpans(tracer: Tracer) {
  const open = new Map<string, RunSpan>();

  function begin(state: SessionState, parent: Context): RunSpan {
    const agent = state.identity?.agent;
    const attributes = {
      "gen_ai.operation.name": "invoke_agent",
      "gen_ai.agent.name": agent,
      "gen_ai.conversation.id": state.id,
      "sidecall.turn.id": state.run?.turnId,
    };
    const span = tracer.startSpan(`invoke_agent ${agent}`, { attributes }, parent);
    const timer = setTimeout(() => end(state.id, new Date(run.seenTime)), holdMs).unref();
    const tokens = { inputTokens: 0, cachedInputTokens: 0, cacheWriteInputTokens: 0, outputTokens: 0 };
    const empty = { ...tokens, calls: new Map(), said: { user: [], assistant: [] } };
    const run: RunSpan = { ...empty, span, context: trace.setSpan(parent, span), state, seenTime: Date.now(), timer };
    open.set(state.id, run);
    return run;
  }

  function end(sessionId: string, time?: Date): void {
    const run = open.get(sessionId);
    if (!run) return;
    open.delete(sessionId);
    clearTimeout(run.timer);
    for (const { span } of run.calls.values()) span.setAttribute("sidecall.tool.state", "executing").end(time);
    const { user, assistant } = run.said;
    const finished = { finish_reason: run.state.run?.state === RunState.FAILED ? "error" : "stop" };
    run.span.setAttributes({
      "sidecall.run.state": RunState[run.state.run?.state ?? 0]?.toLowerCase(),
      "gen_ai.usage.input_tokens": run.inputTokens || undefined,
      "gen_ai.usage.cache_read.input_tokens": run.cachedInputTokens || undefined,
      "gen_ai.usage.cache_write.input_tokens": run.cacheWriteInputTokens || undefined,
      "gen_ai.usage.output_tokens": run.outputTokens || undefined,
      "gen_ai.input.messages": messagesOf(user, { role: "user" }),
      "gen_ai.output.messages": messagesOf(assistant, { role: "assistant", ...finished }),
    });
    run.span.end(time);
  }

  return {
    find: (sessionId: string): RunSpan | undefined => open.get(sessionId),
    /** The span of the state's run, begun if need be: under the active span if a command led to it. */
    of(state: SessionState, byCommand: boolean): RunSpan {
      const known = open.get(state.id);
      if (known && known.state.run?.turnId === state.run?.turnId) return known;
      end(state.id);
      return begin(state, byCommand ? context.active() : ROOT_CONTEXT);
    },
    end,
    endAll(): void {
      for (const sessionId of open.keys()) end(sessionId);
    },
  };
}

/** Gives the attribute that it sets, for a metric to share. */
export function markFailed(span: Span, type: string): Attributes {
  const attributes = { "error.type": type };
  span.setAttributes(attributes).setStatus({ code: SpanStatusCode.ERROR });
  return attributes;
}

function messagesOf(texts: string[], fields: object): string | undefined {
  const parts = texts.map((content) => ({ type: "text", content }));
  return parts.length > 0 ? JSON.stringify([{ ...fields, parts }]) : undefined;
}
