import { create } from "@bufbuild/protobuf";
import { type ToolCall, ToolCallState, ToolEffect, ToolResultSchema } from "../../gen/ts/sidecall/v1/tool_pb.js";
import * as limits from "../../sdk/contract/limits.js";
import { asReason } from "../../sdk/contract/text-size.js";
import { callsOf } from "../../sdk/timeline/calls.js";
import { screenSettlement } from "../access/screening.js";
import { ToolError, ToolFault } from "../agents/agent.js";
import { timeoutOf, whyStale } from "../agents/check-call.js";
import { Ending } from "../agents/ending.js";
import { openToolbox } from "../agents/toolbox.js";
import { validateJson } from "../agents/validate.js";
import { Deadline, unlessAborted } from "../deadline.js";
import { defer } from "../engine/background.js";
import { isRepeatable, lose, type Settlement, settleHiding } from "../engine/calls.js";
import { advance } from "../engine/run.js";
import { detailsOf } from "../engine/state.js";
import { stringifyData } from "../json.js";
import { InvalidValue } from "../refusal.js";
import { waitForTurn } from "../turns.js";
import { createBackendWidgets } from "./backend-widgets.js";
import { type Job, reportFor, screenOf } from "./job.js";
import { createProgress } from "./progress.js";
import { ask } from "./question.js";
import { readAgain, readAgainIn } from "./read-again.js";
import { createSources } from "./sources.js";
import { backendStateIn, editToolIn } from "./state-tools.js";

/** Only the model may read a hidden result. */
type Outcome = Settlement & { isHidden?: boolean };

/** Runs one backend call, which the log already shows as started, and records how it ended. */
export async function runTool(job: Job, itemId: number): Promise<void> {
  const [call] = callsOf(job.state.items.filter((item) => item.id === itemId));
  if (!call) return;
  const timeoutMs = detailsOf(job.state, itemId)?.policy?.timeoutMs ?? 0;
  const deadline = new Deadline(
    job.clock,
    job.signal,
    timeoutMs,
    () => new DOMException("The call's time is up", "TimeoutError"),
  );
  const own = { ...job, signal: deadline.signal, report: reportFor(job, call.effect === ToolEffect.SENSITIVE) };
  let outcome: Outcome | Ending | undefined;
  try {
    const run = (): Promise<Outcome | Ending> => execute(own, itemId, call, deadline);
    const running = job.observer ? job.observer.backendCall(job.state.id, call.callId, run) : run();
    outcome = await unlessAborted(running, deadline.signal);
  } catch (error) {
    if (!deadline.signal.aborted) outcome = outcomeOf(own, call, error);
  } finally {
    deadline.clear();
  }
  // The server is closing, and hands the call to the next with its one retry unspent.
  if (!outcome && job.signal.aborted && isRepeatable(job.state, itemId)) return;
  const end = outcome instanceof Ending ? outcome.decide : outcome ? await settling(job, call, outcome) : lose;
  await job.output.commit((change) => {
    end(change, itemId);
    advance(change);
  });
}

async function settling(job: Job, { name }: ToolCall, outcome: Outcome): Promise<Ending["decide"]> {
  // The guards saw what is read again when it first came.
  const settlement = name === readAgain.name ? outcome : await screenSettlement(screenOf(job), name, outcome);
  return (change, itemId) => settleHiding(change, itemId, settlement, outcome.isHidden ?? false);
}

async function execute(job: Job, itemId: number, call: ToolCall, deadline: Deadline): Promise<Outcome | Ending> {
  const { agent, context, signal } = job;
  const tool =
    call.name === readAgain.name
      ? readAgainIn(job)
      : call.stateCall
        ? editToolIn(job, call.stateCall, itemId)
        : agent && (await openToolbox(agent, context, undefined)).find(call.name);
  if (!tool?.run) return failed("The user no longer has this tool, so it did not run.");
  const stale = await whyStale(tool, call.inputJson, context.user, detailsOf(job.state, itemId)?.policy);
  if (stale) return failed(stale);
  // Or all of the calls that one commit has started would run in one stretch.
  await waitForTurn(context.user);
  signal.throwIfAborted();
  let hasReturned = false;
  const warned = new Set<string>();
  // Logged and not thrown: a late use may come from a callback with nothing to catch it.
  const ignore = (use: string, after = "the tool had returned"): void => {
    if (!warned.has(use))
      job.report(`The tool ${call.name} called ${use} after ${after}, which did nothing`, new Error());
    warned.add(use);
  };
  const isLate = (use: string): boolean => {
    if (hasReturned) ignore(use);
    return hasReturned;
  };
  const { widgets, completeAll } = createBackendWidgets(job, { itemId, isLate, ignore });
  const progress = createProgress(job, itemId);
  const addSource = createSources(job.output, itemId);
  let value: unknown;
  try {
    value = await tool.run(JSON.parse(call.inputJson), {
      ...context,
      callId: call.callId,
      signal,
      widgets,
      progress(given) {
        if (!isLate("progress")) progress(given);
      },
      defer: (options) => deferralOf(options?.timeoutMs ?? timeoutOf({ ...tool, background: true })),
      state: backendStateIn(job, itemId, call, isLate),
      addSource(source) {
        const label = !isLate("addSource") && addSource(source)?.label;
        return label ? `[^${label}]` : "";
      },
      ask: async (message, schema, options) =>
        isLate("ask") ? { status: "cancelled" } : ask(job, { itemId, deadline }, message, schema, options?.url),
    });
  } finally {
    hasReturned = true;
  }
  await completeAll();
  if (value instanceof Ending) return value;
  if (tool.deferred) return deferralOf(timeoutOf({ ...tool, background: true }));
  try {
    const given = stringifyData("the result", value, limits.resultBytes);
    const json = await validateJson("the result", tool.output, given, context.user);
    const result = create(ToolResultSchema, json ? { value: { case: "json", value: json } } : {});
    return { state: ToolCallState.SUCCEEDED, result, isHidden: !tool.showResult };
  } catch (error) {
    // What is wrong with a result can quote it, so only one that may be shown is explained in the timeline.
    const shown = error instanceof InvalidValue && (tool.showResult || error.message.includes("over the limit"));
    const why = shown ? error.message : `error ${logged(job, call, error)}`;
    return failed(`The tool ran, but its result could not be used: ${why}`);
  }
}

function deferralOf(timeoutMs: number): Ending {
  const most = limits.scheduleMs;
  if (!(timeoutMs > 0 && timeoutMs <= most)) throw new Error(`defer's timeoutMs must be a number from 1 to ${most}`);
  return new Ending((change, itemId) => defer(change, itemId, change.now + timeoutMs));
}

function failed(reason: string): Outcome {
  return { state: ToolCallState.FAILED, reason: asReason(reason) };
}

function outcomeOf(job: Job, call: ToolCall, error: unknown): Outcome {
  if (!(error instanceof ToolError)) {
    const errorId = logged(job, call, error);
    return { ...failed(`The tool met an internal error (${errorId}).`), errorId };
  }
  const errorId = error.cause ? logged(job, call, error.cause) : "";
  return {
    ...failed(errorId ? `${error.message} (error ${errorId})` : error.message),
    ...(error.outcomeUnknown && { state: ToolCallState.OUTCOME_UNKNOWN }),
    reasonIsForUser: !(error instanceof ToolFault),
    errorId,
  };
}

function logged({ report }: Job, { name }: ToolCall, error: unknown): string {
  return report(`The tool ${name} failed`, error);
}
