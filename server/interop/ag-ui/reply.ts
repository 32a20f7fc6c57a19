import { type AGUIEvent, EventType, PROTOCOL_VERSION, type RunAgentInput, type RunFinishedOutcome } from "@ag-ui/core";
import { Code, ConnectError } from "@connectrpc/connect";
import { codeToString } from "@connectrpc/connect/protocol-connect";
import type { Update } from "../../../gen/ts/sidecall/v1/event_pb.js";
import { RunState, type Session } from "../../../gen/ts/sidecall/v1/session_pb.js";
import { ToolCallState, ToolMode } from "../../../gen/ts/sidecall/v1/tool_pb.js";
import { callsOf } from "../../../sdk/timeline/calls.js";
import { applyEvents, type Timeline } from "../../../sdk/timeline/reducer.js";
import type { SessionClient } from "../../commands/local-client.js";
import type { RequestOutcome } from "./commands.js";
import { frontEndOf } from "./front-end.js";
import { handOver } from "./hand-over.js";
import { hasPersonReplied, isWithPerson } from "./handoff.js";
import type { StateSync } from "./shared-state.js";
import { isUpToDate, wholeTimeline } from "./snapshot.js";
import { createTranslator } from "./translator.js";

interface Request {
  client: SessionClient;
  input: RunAgentInput;
  states: StateSync;
  signal: AbortSignal;
  stopOnDisconnect: boolean;
}

/** One AG-UI run, in batches: it follows the log until Sidecall's run has ended or needs the front end. */
export async function* reply(
  { client, input, states, signal, stopOnDisconnect }: Request,
  { sessionId, before, hadNews, refusal }: RequestOutcome,
): AsyncGenerator<AGUIEvent[]> {
  const { threadId, runId } = input;
  const front = frontEndOf(sessionId, input);
  const translator = createTranslator(front);
  const finished = (outcome: RunFinishedOutcome): AGUIEvent => ({
    type: EventType.RUN_FINISHED,
    threadId,
    runId,
    outcome,
  });
  let timeline: Timeline = before ?? { items: [] };
  let olderPageToken = before?.olderPageToken ?? "";

  let wasWithPerson = false;

  async function replace(): Promise<void> {
    translator.replace(await wholeTimeline(client, { id: sessionId, items: timeline.items, olderPageToken }));
  }

  async function takeSnapshot(snapshot: Session, isNewSession: boolean): Promise<void> {
    timeline = snapshot;
    olderPageToken = snapshot.olderPageToken;
    if (isNewSession && !olderPageToken) for (const item of snapshot.items) translator.show(item);
    else await replace();
  }

  async function takeEvents({ events }: Update): Promise<void> {
    const replaced = events.findLastIndex(({ kind }) => kind.case === "removal") + 1;
    if (replaced > 0) {
      timeline = applyEvents(timeline, events.slice(0, replaced));
      await replace();
    }
    const rest = events.slice(replaced);
    timeline = applyEvents(timeline, rest);
    for (const event of rest) translator.translate(event);
  }

  async function ending(): Promise<AGUIEvent | undefined> {
    const { items, run } = timeline;
    wasWithPerson ||= isWithPerson(timeline);
    if (isWithPerson(timeline) && run?.state !== RunState.RUNNING) {
      // AG-UI has no way to push a message, so the run waits for the person's reply.
      return onlyReads || hasPersonReplied(timeline) ? finished({ type: "success" }) : undefined;
    }
    if (run?.state === RunState.FAILED) return { type: EventType.RUN_ERROR, message: run.errorMessage, code: "failed" };
    if (run?.state === RunState.STOPPED) return finished({ type: wasWithPerson ? "success" : "cancelled" });
    // A background call may need the front end after the run has ended.
    if (run?.state === RunState.WAITING || run?.state === RunState.COMPLETED) {
      const outcome = await handOver(client, front, items, translator, onlyReads || run.state === RunState.COMPLETED);
      return outcome && finished(outcome);
    }
    // A call that the front end still owes a result for is not named again, since it may have started.
    const isOwed = callsOf(items).some(
      ({ callId, mode, state }) =>
        mode === ToolMode.FRONTEND && state === ToolCallState.EXECUTING && front.toolCallIds.has(callId),
    );
    // A thread that holds only posts has had no run.
    return !run || isOwed ? finished({ type: "success" }) : undefined;
  }

  const onlyReads = input.messages.length === 0 && !hadNews;
  let last = sessionId ? undefined : finished({ type: "success" });
  try {
    yield [{ type: EventType.RUN_STARTED, threadId, runId, protocolVersion: PROTOCOL_VERSION }];
    if (refusal) throw refusal;
    translator.add(states.flush());
    if (before && !(hadNews && isUpToDate(front, before))) await replace();
    for await (const update of last ? [] : client.subscribe({ sessionId, cursor: before?.cursor }, { signal })) {
      // A call that was claimed now would be lost.
      if (signal.aborted) break;
      await (update.snapshot ? takeSnapshot(update.snapshot, !before && update.caughtUp) : takeEvents(update));
      if (update.snapshot || update.events.some(({ kind }) => kind.case === "state")) {
        await states.follow(timeline.states);
        translator.add(states.flush());
      }
      last = await ending();
      if (last) break;
      yield translator.flush();
    }
    // To have waited in vain for a person is no fault.
    if (isWithPerson(timeline) && !signal.aborted) last ??= finished({ type: "success" });
    // Not subscribed to again from here: a new request has its credentials checked, and finds a server that is up.
    if (!last) throw new ConnectError("The stream ended early. Run again to catch up.", Code.Unavailable);
  } catch (error) {
    if (signal.aborted) return;
    if (!(error instanceof ConnectError)) throw error;
    last = { type: EventType.RUN_ERROR, message: error.rawMessage, code: codeToString(error.code) };
  } finally {
    // There is nobody left to tell of a failure, and the service has logged it.
    if (stopOnDisconnect && !last && !refusal && !onlyReads) await client.stopRun({ sessionId }).catch(() => {});
  }
  yield [...translator.flush(), last];
}
