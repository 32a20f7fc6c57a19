import { create } from "@bufbuild/protobuf";
import { RemoteStepSchema } from "../../../../gen/ts/sidecall/log/v1/remote_step_pb.js";
import type { Toolbox } from "../../../agents/toolbox.js";
import type { StepEnd, Verdict } from "../../../engine/step.js";
import { verdictOn } from "../../../runtime/answer.js";
import type { Job } from "../../../runtime/job.js";
import { resultOf, type Write } from "../../../runtime/output.js";
import type { Block } from "../../../runtime/recorder.js";
import { withinTime } from "../../../runtime/step-time.js";
import { fault } from "./faults.js";
import type { Thread } from "./history.js";
import { admitInterrupts } from "./interrupts.js";
import type { Finish } from "./listen.js";
import type { AgentState } from "./state.js";
import type { Transcript } from "./transcript.js";

interface Answer {
  toolbox: Pick<Toolbox, "unavailable">;
  thread: Thread;
  transcript: Transcript;
  agentState: AgentState;
  finish: Finish;
}

/** Decides what becomes of a run that the agent has finished. The write stores what must go back to the agent. */
export async function checkEnd(job: Job, answer: Answer): Promise<Write<Pick<StepEnd, "parts" | "goesOn">>> {
  const { thread, transcript, agentState, finish } = answer;
  const { blocks } = transcript.recorder;
  const admit = admitInterrupts(finish.interrupts, transcript);
  const { stateJson, hasChanged } = await agentState.end(transcript.hasSnapshot);
  if (blocks.length === 0) {
    const hasActed = finish.hasActivities || finish.interrupts.length > 0 || hasChanged;
    if (!hasActed && job.state.control.stepsInRun === 0) throw fault("The remote agent gave no answer.");
    // A step needs a first item to keep its details. No client shows this one.
    transcript.recorder.record({ type: "reasoning-start", id: "" });
  }
  const checks = Promise.all(blocks.map((block) => verdictIn(job, answer, block)));
  const verdicts = await withinTime(job, "A schema or an approval rule", checks);
  return (change) => {
    const interrupts = admit(change);
    const { items, control } = change.state;
    const remoteStep = create(RemoteStepSchema, {
      threadId: thread.threadId,
      lastItemId: items.findLast(({ stepId }) => stepId === control.lastStepId)?.id,
      stateJson,
      messageIds: Object.fromEntries(blocks.map((each) => [resultOf(each.added), transcript.messageIdOf(each) ?? ""])),
      unkeptItemIds: [...transcript.unkept].map(({ added }) => resultOf(added)),
      resultIds: Object.fromEntries(transcript.resultIds),
      encryptedValues: Object.fromEntries(transcript.encryptedValues),
      interrupts,
    });
    change.setDetails(resultOf(blocks[0]?.added), { remoteStep });
    const parts = blocks.map(({ kind, id, added }, index) => ({
      itemId: resultOf(added),
      providerMetadataJson: "",
      providerCallId: kind === "call" ? id : "",
      verdict: verdicts[index],
    }));
    return { parts, goesOn: interrupts.length > 0 || verdicts.some(Boolean) };
  };
}

async function verdictIn(
  job: Job,
  { toolbox, transcript, finish }: Answer,
  block: Block,
): Promise<Verdict | undefined> {
  // The agent may leave the app a call to a tool that is no longer on offer, and must be told so.
  const isLeftToApp = finish.pendingCallIds.includes(block.id) && !transcript.resultIds.has(block.id);
  const verdict = await verdictOn(job, toolbox, isLeftToApp ? { ...block, runByProvider: false } : block);
  const isInterrupted = finish.interrupts.some(({ toolCallId }) => toolCallId === block.id);
  // With no terms, no grant covers it.
  return verdict && isInterrupted ? { ...verdict, asks: true, terms: undefined } : verdict;
}
