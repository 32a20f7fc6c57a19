import { Chat } from "@ai-sdk/react";
import { eventStream } from "../sse.mjs";

/** The `throttle` that the AI SDK's docs give for `useChat`. */
const throttleMs = 50;

export function record({ kind, deltas, value }) {
  const call = { toolCallId: "call", toolName: "Table" };
  const [start, deltaOf, end] =
    kind === "text"
      ? [
          { type: "text-start", id: "0" },
          (delta) => ({ type: "text-delta", id: "0", delta }),
          { type: "text-end", id: "0" },
        ]
      : [
          { type: "tool-input-start", ...call },
          (inputTextDelta) => ({ type: "tool-input-delta", toolCallId: call.toolCallId, inputTextDelta }),
          { type: "tool-input-available", ...call, input: value },
        ];
  const opening = [{ type: "start" }, { type: "start-step" }, start];
  const closing = [end, { type: "finish-step" }, { type: "finish" }];
  return { stream: eventStream({ opening, deltas: deltas.map(deltaOf), closing }) };
}

export async function receive({ kind, history }, onValue) {
  const messages = history.map(({ id, role, text }) => ({ id, role, parts: [{ type: "text", text }] }));
  const chat = new Chat({ messages });
  const read = () => chat.messages.at(-1).parts.at(-1)?.[kind === "text" ? "text" : "input"];
  // This is how `useChat` subscribes.
  chat["~registerMessagesCallback"](() => onValue(read()), throttleMs);
  await chat.sendMessage({ text: "Go on." });
  if (chat.error) throw chat.error;
  return { value: read(), messageCount: chat.messages.length };
}
