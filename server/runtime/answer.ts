import { toolAlias } from "../../sdk/contract/names.js";
import { checkCall } from "../agents/check-call.js";
import { settleProviderCall } from "../engine/provider-calls.js";
import type { StepEnd, Verdict } from "../engine/step.js";
import { stringifyJson } from "../json.js";
import { trustedInput } from "../models/call-input.js";
import { owesAnswer } from "../models/empty-answer.js";
import { endingNotices, endingOf } from "../models/ending.js";
import { StepFault } from "../models/failure.js";
import type { FinishPart } from "../models/language-model.js";
import { taggedReasoningId } from "../models/think-tags.js";
import { withUserGrants } from "./grants.js";
import { type Job, reportFor } from "./job.js";
import { saveMadeFiles } from "./made-files.js";
import { resultOf, type Write } from "./output.js";
import type { Block, Recorder } from "./recorder.js";
import type { Plan } from "./step-plan.js";
import { withinTime } from "./step-time.js";

const cutOff = "The call was cut off before its end, so it did not run.";
const filtered = "The model's provider stopped the answer, so the call did not run.";

/** Decides what becomes of an answer that has arrived. The write stores its files, and says how its step ends. */
export async function checkAnswer(
  job: Job,
  plan: Plan,
  recorder: Recorder,
  finish: FinishPart,
): Promise<Write<Pick<StepEnd, "parts" | "cut" | "goesOn">>> {
  const { blocks } = recorder;
  recorder.endCitations(finish);
  const lateOutcomes = await recorder.endResults();
  const ending = endingOf(finish);
  if (ending === "whole" && isEmpty(recorder) && owesAnswer(plan.history, plan.model)) {
    throw new StepFault("The model gave no answer. Try again.", true);
  }
  const whyNot = (block: Block): string | undefined => {
    if (ending === "filtered") return filtered;
    // The last call of an answer that was cut is not trusted even if it parses: some packages complete it.
    return ending === "length" && block === blocks.at(-1) ? cutOff : undefined;
  };
  const verdicts = await withinTime(
    job,
    "A schema or an approval rule",
    Promise.all(blocks.map((block) => verdictOn(job, plan, block, whyNot(block)))),
  );
  const addFiles = await saveMadeFiles(job, recorder);
  const goesOn = ending === "paused" || (ending !== "filtered" && verdicts.some(Boolean));
  return (change) => {
    addFiles(change);
    for (const outcome of lateOutcomes) settleProviderCall(change, outcome);
    const parts = blocks.flatMap(({ kind, id, added, metadata }, index) => {
      // With no provider named for it, it goes into no later prompt.
      if (id === taggedReasoningId) return [];
      const providerCallId = kind === "call" ? (id ?? "") : "";
      const providerMetadataJson = stringifyJson(metadata);
      return { itemId: resultOf(added), providerMetadataJson, providerCallId, verdict: verdicts[index] };
    });
    return { parts, goesOn, cut: endingNotices[ending] };
  };
}

function isEmpty({ blocks, hasLostFiles }: Recorder): boolean {
  const isBlank = ({ kind, text, runByProvider }: Block): boolean =>
    kind === "reasoning" || runByProvider || (kind === "text" && !text.trim());
  return !hasLostFiles && blocks.every(isBlank);
}

/** Undefined for what the app does not answer. */
export async function verdictOn(
  job: Job,
  plan: Pick<Plan, "unavailable">,
  block: Block,
  whyNot?: string,
): Promise<Verdict | undefined> {
  const { kind, offer, input, toolName = "", runByProvider } = block;
  if (kind !== "call" || (runByProvider && input !== undefined)) return undefined;
  if (whyNot || input === undefined) return { error: whyNot ?? cutOff };
  if (!offer) {
    const reason = plan.unavailable.get(toolAlias(toolName));
    return { error: reason ? `The tool is unavailable: ${reason}` : "There is no such tool here." };
  }
  try {
    return await withUserGrants(job, await checkCall(offer, trustedInput(block.text, input), job.context.user));
  } catch (error) {
    const errorId = reportFor(job, offer.tool?.effect === "sensitive")(
      `A schema, summary or approval rule of ${offer.alias} threw`,
      error,
    );
    return { error: `The call could not be checked, so it did not run (error ${errorId}).` };
  }
}
