import { NoticeCause } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import type { FinishPart } from "./language-model.js";

/** How an answer ended. A paused one goes on in the next step, and a broken one is discarded. */
export type Ending = "whole" | "paused" | "length" | "filtered" | "broken" | "unknown";

/**
 * Packages map every reason that they do not know to "other", or even to "tool-calls", so the provider's own word
 * comes first. These are from Anthropic, Bedrock, Gemini, DeepSeek, OpenRouter, vLLM and TGI.
 */
const rawEndings: [RegExp, Ending][] = [
  [/^(pause_turn|compaction)$/, "paused"],
  [/length$|max_(output_)?tokens|context_window/i, "length"],
  [/refus|safety|prohibited|recitation|blocklist|sensitive|guardrail|filter/i, "filtered"],
  [/error|abort|malformed|cancel|fail|insufficient|unexpected|missing|time_?out|overload|in_progress/i, "broken"],
  [/^(stop|eos|end|complete|tool_?(use|call)|function_call)/i, "whole"],
];

const unifiedEndings: Record<string, Ending> = {
  stop: "whole",
  "tool-calls": "whole",
  length: "length",
  "content-filter": "filtered",
  error: "broken",
  interrupted: "broken",
};

/** For an answer that is kept, though it is not whole. */
export const endingNotices: Partial<Record<Ending, { text: string; cause?: NoticeCause }>> = {
  length: { text: "The answer reached the model's length limit." },
  filtered: { text: "The model's provider stopped the answer with its content filter.", cause: NoticeCause.FILTERED },
  unknown: { text: "The model's provider ended the answer in an unusual way, so it may not be whole." },
};

export function endingOf({ finishReason: { unified, raw } }: FinishPart): Ending {
  const known = unifiedEndings[unified];
  if (known && known !== "whole") return known;
  // Most packages add a finish of their own to a stream that ended early, after its half-written calls.
  if (!raw) return known ?? "broken";
  return rawEndings.find(([pattern]) => pattern.test(raw))?.[1] ?? known ?? "unknown";
}
