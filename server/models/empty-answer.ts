import { Role } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { ToolEffect } from "../../gen/ts/sidecall/v1/tool_pb.js";
import type { HistoryItem } from "./history.js";
import type { LanguageModel } from "./language-model.js";
import { traitsOf } from "./providers.js";

/**
 * Whether the user has written, and has had nothing for it yet but lookups. A model may say nothing after a widget or
 * an effect, which speak for themselves, and to an action or a post.
 */
export function owesAnswer(history: readonly HistoryItem[], model: LanguageModel): boolean {
  if (traitsOf(model).endsInSilence) return false;
  const isSilent = ({ item: { content } }: HistoryItem): boolean => {
    if (content.case === "toolCall") return content.value.effect === ToolEffect.READ_ONLY;
    if (content.case !== "message") return content.case === "reasoning" || content.case === "source";
    return !content.value.text.trim() && content.value.attachments.length === 0;
  };
  const last = history.findLast((each) => !isSilent(each))?.item.content;
  return last?.case === "message" && last.value.role === Role.USER;
}
