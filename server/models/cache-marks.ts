import type { LanguageModel, ModelOptions, PromptMessage, ProviderMetadata } from "./language-model.js";
import { traitsOf } from "./providers.js";

/**
 * Marks three ends: of the instructions, which other sessions share; of the last request, since Anthropic looks back
 * only 20 blocks for it; and of this one. An agent that asks its provider for caching is left to that.
 */
export function withCacheMarks(
  prompt: PromptMessage[],
  model: LanguageModel,
  options: Pick<ModelOptions, "providerOptions">,
): PromptMessage[] {
  const { cacheMark } = traitsOf(model);
  const own = Object.values(options.providerOptions ?? {});
  if (!cacheMark || own.some((each) => each?.cacheControl ?? each?.cache_control ?? each?.caching)) return prompt;
  const ends = [prompt.findLastIndex(({ role }) => role === "assistant") - 1, prompt.length - 1];
  return prompt.map((message, index) =>
    message.role === "system" || ends.includes(index) ? marked(message, cacheMark) : message,
  );
}

function marked(message: PromptMessage, providerOptions: ProviderMetadata): PromptMessage {
  // An assistant's parts have options of their own, and reasoning takes no mark.
  if (message.role === "assistant") return message;
  if (message.role === "system") return { ...message, providerOptions };
  // On the message itself, OpenRouter would mark each result, and pass Anthropic's limit of four.
  const last = { ...message.content.at(-1), providerOptions };
  return { ...message, content: [...message.content.slice(0, -1), last] } as PromptMessage;
}
