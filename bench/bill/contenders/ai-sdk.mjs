// On its defaults, the page's context is in the instructions. Tuned, it stays in the user's message, and Anthropic is
// asked to cache. With fixed tools, it is also sent the tools of every page, so that its list never changes.
import { streamText } from "ai";

export function create({ name, model, instructions, tools: all, result }) {
  const isTuned = name !== "ai-sdk";
  const messages = [];
  return async (text, page) => {
    const context = JSON.stringify({ page: page.context });
    const listed = name === "ai-sdk-fixed" ? all : page.tools;
    messages.push({ role: "user", content: isTuned ? `${text}\n\n${context}` : text });
    const stream = streamText({
      model,
      instructions: isTuned ? instructions : `${instructions}\n\n${context}`,
      messages,
      tools: Object.fromEntries(
        listed.map(({ name, description, input }) => [
          name,
          { description, inputSchema: input, execute: () => result },
        ]),
      ),
      stopWhen: ({ steps }) => steps.length === 2,
      providerOptions: isTuned ? { anthropic: { cacheControl: { type: "ephemeral" } } } : undefined,
    });
    const answer = await stream.text;
    messages.push(...(await stream.responseMessages));
    return answer;
  };
}
