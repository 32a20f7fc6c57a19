import { EventType, type Interrupt, type RunFinishedEvent } from "@ag-ui/core";
import * as limits from "../../../../sdk/contract/limits.js";
import { Deadline } from "../../../deadline.js";
import type { FinishPart } from "../../../models/language-model.js";
import type { Job } from "../../../runtime/job.js";
import { deadlineOf } from "../../../runtime/step-time.js";
import { createActivities } from "./activities.js";
import { eventsOf } from "./events.js";
import { fault, malformed } from "./faults.js";
import { langGraphInterruptOf } from "./interrupts.js";
import type { RemoteAgentOptions } from "./options.js";
import type { AgentState } from "./state.js";
import { cut, type RemoteRequest, streamFrom } from "./stream.js";
import type { Transcript } from "./transcript.js";

const defaultMaxDurationMs = 15 * 60_000;

/** How the agent ended its run. */
export interface Finish extends Pick<FinishPart, "usage"> {
  interrupts: readonly Interrupt[];
  /** The calls that it says are the app's to answer. */
  pendingCallIds: readonly string[];
  hasActivities: boolean;
}

/** Makes the request, and records the stream up to the end of the agent's run. */
export async function listen(
  job: Job,
  { maxDurationMs = defaultMaxDurationMs }: RemoteAgentOptions,
  request: RemoteRequest,
  transcript: Transcript,
  agentState: AgentState,
): Promise<Finish> {
  const silence = deadlineOf(job, () => fault("The remote agent was silent for too long."));
  const whole = new Deadline(job.clock, silence.signal, maxDurationMs, () => fault("The remote agent took too long."));
  const showActivity = createActivities(job);
  const announced: Interrupt[] = [];
  let hasActivities = false;
  try {
    for await (const event of eventsOf(streamFrom(request, whole.signal, () => silence.extend()))) {
      whole.signal.throwIfAborted();
      switch (event.type) {
        case EventType.RUN_ERROR:
          throw fault("The remote agent failed.", `${event.code ?? ""} ${event.message}`.trim().slice(0, 2_000));
        case EventType.RUN_FINISHED: {
          const { outcome } = event;
          if (outcome?.type === "cancelled") throw fault("The remote agent cancelled its turn.");
          if (transcript.recorder.blocks.some(({ kind, input }) => kind === "call" && input === undefined)) {
            throw malformed("the run finished in the middle of a call");
          }
          const interrupts = outcome?.type === "interrupt" ? outcome.interrupts : announced;
          const pendingCallIds = (outcome?.type === "success" && outcome.pendingToolCallIds) || [];
          return { usage: usageOf(event), interrupts, pendingCallIds, hasActivities };
        }
        case EventType.STATE_SNAPSHOT:
        case EventType.STATE_DELTA:
          agentState.take(event);
          break;
        case EventType.ACTIVITY_SNAPSHOT:
        case EventType.ACTIVITY_DELTA:
          hasActivities = true;
          await showActivity(event);
          break;
        case EventType.CUSTOM: {
          const interrupt = langGraphInterruptOf(event);
          if (interrupt && announced.push(interrupt) > limits.stepItems) throw malformed("too many interrupts");
          break;
        }
        default:
          await transcript.record(event);
      }
    }
    throw cut("the stream ended before RUN_FINISHED");
  } finally {
    whole.clear();
    silence.clear();
  }
}

function usageOf({ usage = [] }: RunFinishedEvent): FinishPart["usage"] {
  const sum = (field: "inputTokens" | "outputTokens" | "cachedInputTokens" | "cacheWriteInputTokens"): number =>
    Math.min(
      2 ** 31,
      usage.reduce((total, each) => total + (each[field] ?? 0), 0),
    );
  return {
    inputTokens: {
      total: sum("inputTokens"),
      cacheRead: sum("cachedInputTokens"),
      cacheWrite: sum("cacheWriteInputTokens"),
    },
    outputTokens: { total: sum("outputTokens") },
  };
}
