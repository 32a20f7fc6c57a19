import type { Offer } from "../agents/offer.js";
import { isObjectJson } from "./call-input.js";
import type { CallOptions, JsonResultPart, LanguageModel, PromptMessage, ResultPart } from "./language-model.js";
import { traitsOf } from "./providers.js";

type Request = Omit<CallOptions, "abortSignal">;

/**
 * Offers a provider its own tools under their ids. Another provider's is left out, or stays an ordinary tool if the
 * app runs it.
 */
export function withProviderTools(request: Request, offered: readonly Offer[], model: LanguageModel): Request {
  const definitions = new Map(offered.flatMap(({ alias, tool }) => (tool?.provider ? [[alias, tool.provider]] : [])));
  if (definitions.size === 0) return request;
  const { toolOwners, jsonTools = [] } = traitsOf(model);
  const tools = (request.tools ?? []).flatMap((tool) => {
    const defined = definitions.get(tool.name);
    if (!defined) return tool;
    const { id, args, runsIt } = defined;
    if (toolOwners?.some((owner) => id.startsWith(`${owner}.`)) === false) return runsIt ? [] : tool;
    return { type: "provider" as const, id, name: tool.name, args };
  });
  const choice = request.toolChoice;
  const canChoose = choice?.type === "tool" ? tools.some(({ name }) => name === choice.toolName) : tools.length > 0;
  const jsonNames = [...definitions].flatMap(([name, { id }]) => (jsonTools.includes(id) ? name : []));
  return {
    ...request,
    prompt: jsonNames.length > 0 ? withJsonResults(request.prompt, jsonNames) : request.prompt,
    tools: tools.length > 0 ? tools : undefined,
    toolChoice: canChoose ? choice : undefined,
  };
}

/** A result that is no JSON, such as a denial, has no form that these tools take. It goes as an ordinary tool's. */
function withJsonResults(prompt: PromptMessage[], names: string[]): PromptMessage[] {
  const results = prompt.flatMap((message) => (message.role === "tool" ? message.content : []));
  const ordinaryIds = results
    .filter(({ toolName, output }) => names.includes(toolName) && !isObjectJson(output.value))
    .map(({ toolCallId }) => toolCallId);
  const ordinary = <Part extends { toolName: string }>(part: Part): Part => ({
    ...part,
    toolName: `${part.toolName}_call`,
    providerOptions: undefined,
  });
  const resultOf = (part: ResultPart): ResultPart | JsonResultPart => {
    if (ordinaryIds.includes(part.toolCallId)) return ordinary(part);
    return names.includes(part.toolName)
      ? { ...part, output: { type: "json", value: JSON.parse(part.output.value) } }
      : part;
  };
  return prompt.map((message) => {
    if (message.role === "tool") return { ...message, content: message.content.map(resultOf) as ResultPart[] };
    if (message.role !== "assistant") return message;
    const content = message.content.map((part) =>
      part.type === "tool-call" && ordinaryIds.includes(part.toolCallId) ? ordinary(part) : part,
    );
    return { ...message, content };
  });
}
