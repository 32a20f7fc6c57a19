import { json } from "node:stream/consumers";
import { Chat } from "@ai-sdk/react";
import {
  convertToModelMessages,
  DefaultChatTransport,
  lastAssistantMessageIsCompleteWithToolCalls,
  pipeUIMessageStreamToResponse,
  streamText,
  toUIMessageStream,
} from "ai";

export function create({ tools: definitions, model }) {
  const tools = Object.fromEntries(
    definitions.map(({ name, description, input }) => [name, { description, inputSchema: input }]),
  );

  async function listener(request, response) {
    const { stream } = streamText({
      model,
      tools,
      messages: await convertToModelMessages((await json(request)).messages),
    });
    await pipeUIMessageStreamToResponse({ response, stream: toUIMessageStream({ stream }) });
  }

  function open(api, onCall) {
    const chat = new Chat({
      transport: new DefaultChatTransport({ api }),
      sendAutomaticallyWhen: lastAssistantMessageIsCompleteWithToolCalls,
      onToolCall: ({ toolCall: { toolName, toolCallId, input } }) =>
        void chat.addToolOutput({ tool: toolName, toolCallId, output: onCall(input) }),
    });
    return {
      async ask(text) {
        await chat.sendMessage({ text });
        if (chat.error) throw chat.error;
        return chat.messages.at(-1).parts.at(-1);
      },
    };
  }

  return { listener, open };
}
