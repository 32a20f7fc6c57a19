import type { PromptMessage } from "../../server/models/language-model.js";

/** Why the strictest provider would refuse this prompt, or undefined if none would. */
export function promptProblem(prompt: PromptMessage[]): string | undefined {
  if (prompt[0]?.role !== "user") return "it does not begin with the user";
  if (prompt.at(-1)?.role === "assistant") return "it ends with the assistant";
  for (const [index, message] of prompt.entries()) {
    const [before, after] = [prompt[index - 1], prompt[index + 1]];
    if (partsOf(message).length === 0) return "a message is empty";
    if (partsOf(message).some((part) => part.text?.trim() === "")) return "a text is blank";
    if (message.role === before?.role) return `two ${message.role} messages are adjacent`;
    if (message.role === "user" && before?.role === "tool") return "the user speaks straight after a result";
    if (idsOf(message, "tool-call").join() !== idsOf(after, "tool-result").join()) {
      return "calls and their results do not match";
    }
  }
  const ids = prompt.flatMap((message) => idsOf(message, "tool-call"));
  if (new Set(ids).size < ids.length) return "a call id is used twice";
  return undefined;
}

function partsOf(message: PromptMessage | undefined): { type: string; text?: string; toolCallId?: string }[] {
  return Array.isArray(message?.content) ? message.content : [];
}

function idsOf(message: PromptMessage | undefined, type: string): unknown[] {
  return partsOf(message).flatMap((part) => (part.type === type ? part.toolCallId : []));
}
