/** A response for the player, from events that are sent as JSON. */
export function eventStream({ opening, deltas, closing }) {
  const encode = (event) => Buffer.from(`data: ${JSON.stringify(event)}\n\n`);
  const frames = { opening: opening.map(encode), deltas: deltas.map(encode), closing: closing.map(encode) };
  return { contentType: "text/event-stream", ...frames };
}

/** The AG-UI protocol, which TanStack AI speaks too. */
export function agUiStream({ kind, deltas }) {
  const run = { threadId: "thread", runId: "run" };
  const messageId = "answer";
  const toolCallId = "call";
  const [start, delta, end] =
    kind === "text"
      ? [
          { type: "TEXT_MESSAGE_START", messageId, role: "assistant" },
          { type: "TEXT_MESSAGE_CONTENT", messageId },
          { type: "TEXT_MESSAGE_END", messageId },
        ]
      : [
          { type: "TOOL_CALL_START", toolCallId, toolCallName: "Table", parentMessageId: messageId },
          { type: "TOOL_CALL_ARGS", toolCallId },
          { type: "TOOL_CALL_END", toolCallId },
        ];
  return eventStream({
    opening: [{ type: "RUN_STARTED", ...run }, start],
    deltas: deltas.map((text) => ({ ...delta, delta: text })),
    closing: [end, { type: "RUN_FINISHED", ...run }],
  });
}
