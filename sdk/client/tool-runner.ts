import * as wire from "../../gen/ts/sidecall/v1/session_service_enums.js";
import type { ToolCall } from "../../gen/ts/sidecall/v1/tool_pb.js";
import { callsOf } from "../timeline/calls.js";
import type { Timeline } from "../timeline/reducer.js";
import type { Api } from "./api.js";
import { isFinal, messageOf } from "./errors.js";
import type { Lifetime } from "./lifetime.js";
import { outcomeFields, type ToolOutcome } from "./outcome.js";
import { onWindow, randomId, sleep } from "./platform.js";
import type { ResultCourier } from "./result-courier.js";
import { type Registration, type ToolContext, type ToolRegistry, whyUnavailable } from "./tool-registry.js";

export interface ToolRunnerOptions {
  api: Api;
  lifetime: Lifetime;
  clientId: string;
  registry: ToolRegistry;
  courier: ResultCourier;
  onError(error: unknown): void;
}

export interface ToolRunner {
  /** Starts the frontend calls that are newly requested, and aborts those that are over. */
  sync(sessionId: string, timeline: Timeline, cursor: number): void;
  /** Lets the next `sync` try again the calls that could not be claimed. */
  forgetFailures(): void;
  /** Takes no more calls. Those that have started finish and report. */
  leave(): void;
}

interface Attempt {
  controller: AbortController;
  phase: "waiting" | "claiming" | "running" | "done" | "failed";
  /** From this cursor on, the timeline shows what came of the attempt. */
  cursor: number;
}

/** The client that moved the run on has this long to claim before others try. */
const headStartMs = 2_000;
/** How long a handler has in which to register. Longer than the head start, so that another tab can step in. */
const handlerGraceMs = 3_000;
/** How long a page that began to navigate leaves its result for the next page to send. */
const navigationMs = 5_000;

/** Runs frontend calls, each only under a claim that the server has granted. */
export function createToolRunner({
  api,
  lifetime,
  clientId,
  registry,
  courier,
  onError,
}: ToolRunnerOptions): ToolRunner {
  const attempts = new Map<string, Attempt>();
  let hasLeft = false;

  function usable(name: string): Registration | undefined {
    const registration = registry.get(name);
    return registration?.handler && !whyUnavailable(registration) ? registration : undefined;
  }

  async function run(sessionId: string, call: ToolCall, driver: string | undefined, attempt: Attempt): Promise<void> {
    const { callId, name } = call;
    const { signal } = attempt.controller;
    if (driver !== clientId) await sleep(headStartMs, signal);
    // A run with no client id is driven by something like curl, which may yet answer by hand.
    const deadline = driver ? Date.now() + handlerGraceMs : Infinity;
    while (!usable(name) && !signal.aborted && Date.now() < deadline) await sleep(50, signal);
    if (signal.aborted) return;

    const notRun = (): ToolOutcome => ({
      error: `${name} did not run: ${whyUnavailable(registry.get(name) ?? {}) ?? "the page has no handler for it"}`,
    });
    if (!usable(name)) {
      const fields = { ...outcomeFields(notRun()), clientId, manifest: registry.manifest() };
      await api.persistently((stub, options) => stub.submitToolResult({ sessionId, callId, ...fields }, options));
      return;
    }

    const claim = { sessionId, callId, claimId: randomId() };
    attempt.phase = "claiming";
    const granted = await api.persistently((stub, options) => stub.claimToolCall(claim, options));
    if (signal.aborted) return;
    attempt.phase = "running";
    attempt.cursor = granted.cursor;
    let navigating = false;
    const stopListening = onWindow("beforeunload", () => {
      navigating = true;
    });
    // The claim took time, in which the tool may have gone, or the user with their conversation.
    const registration = !hasLeft && usable(name);
    const outcome = registration ? await execute(registration, call, { callId, signal }) : notRun();
    stopListening();
    attempt.phase = "done";
    if (signal.aborted) return;
    const stayed = navigating && sleep(navigationMs);
    // Leaving a page rejects its requests, which may have had their effect. Only one that stays knows of a failure.
    if ("error" in outcome) await stayed;
    const deliver = courier.accept(claim, outcome);
    // The next page sends the result, so that the model is offered that page's tools.
    await stayed;
    await deliver();
  }

  function drop(callId: string, attempt: Attempt): void {
    attempts.delete(callId);
    if (attempt.phase !== "done") attempt.controller.abort();
  }

  return {
    sync(sessionId, timeline, cursor) {
      const calls = callsOf(timeline.items).filter((call) => call.mode === wire.TOOL_MODE_FRONTEND);
      for (const [callId, attempt] of attempts) {
        const state = calls.find((call) => call.callId === callId)?.state;
        const mayBeOurs = attempt.phase !== "waiting" && state === wire.TOOL_CALL_STATE_EXECUTING;
        const unchanged = state === wire.TOOL_CALL_STATE_REQUESTED && cursor < attempt.cursor;
        if (!mayBeOurs && !unchanged) drop(callId, attempt);
      }
      for (const call of calls) {
        if (call.state !== wire.TOOL_CALL_STATE_REQUESTED || attempts.has(call.callId)) continue;
        const attempt: Attempt = { controller: new AbortController(), phase: "waiting", cursor: Infinity };
        attempts.set(call.callId, attempt);
        lifetime
          .run(() => run(sessionId, call, timeline.run?.clientId, attempt), attempt.controller)
          .catch((error) => {
            // If the call is still on offer after the next change, try again.
            attempt.cursor = cursor + 1;
            attempt.phase = "failed";
            // Losing a call to another tab, or to Stop, is ordinary.
            if (!isFinal(error)) onError(error);
          });
      }
    },
    forgetFailures() {
      for (const [callId, attempt] of attempts) if (attempt.phase === "failed") drop(callId, attempt);
    },
    leave() {
      hasLeft = true;
      for (const [callId, attempt] of attempts) if (attempt.phase === "waiting") drop(callId, attempt);
    },
  };
}

async function execute({ tool, handler }: Registration, call: ToolCall, context: ToolContext): Promise<ToolOutcome> {
  try {
    let input = JSON.parse(call.inputJson);
    // The server knows a page's own tool only by its JSON Schema, which holds no refinements.
    const checked = tool.kind === "tool" ? undefined : await tool.input?.["~standard"]?.validate(input);
    if (checked?.issues) return { error: `Invalid input: ${checked.issues.map((issue) => issue.message).join("; ")}` };
    if (checked) input = checked.value;
    return { result: await handler?.(input, context) };
  } catch (error) {
    return { error: messageOf(error) };
  }
}
