import { text } from "node:stream/consumers";
import { RunAgentInputSchema } from "@ag-ui/core/schemas";
import { remoteAgent } from "sidecall/ag-ui";
import { listen, startApp } from "./app.js";

export const says = (messageId, delta) => [
  { type: "TEXT_MESSAGE_START", messageId, role: "assistant" },
  { type: "TEXT_MESSAGE_CONTENT", messageId, delta },
  { type: "TEXT_MESSAGE_END", messageId },
];

export const calls = (toolCallId, toolCallName, input = {}, parentMessageId = `m-${toolCallId}`) => [
  { type: "TOOL_CALL_START", toolCallId, toolCallName, parentMessageId },
  { type: "TOOL_CALL_ARGS", toolCallId, delta: JSON.stringify(input) },
  { type: "TOOL_CALL_END", toolCallId },
];

export const result = (toolCallId, content) => ({
  type: "TOOL_CALL_RESULT",
  toolCallId,
  messageId: `r-${toolCallId}`,
  content,
});

export const finished = (more = {}) => ({ type: "RUN_FINISHED", threadId: "t", runId: "r", ...more });
export const interrupted = (...interrupts) => finished({ outcome: { type: "interrupt", interrupts } });

/** Ends a run's list with the stream still open. */
export const hang = () => new Promise(() => {});

/**
 * Sidecall in front of an AG-UI agent that plays one list for each run. A list holds events, raw text, and functions of
 * the response, which are awaited. A function in place of the list writes the whole response.
 */
export async function startRemote(runs, options = {}, appOptions = {}) {
  const { url, ...heard } = await serveRuns(runs);
  const agent = remoteAgent({ url, ...options });
  return Object.assign(await startApp(agent, appOptions), { agent, ...heard });
}

export async function serveRuns(runs) {
  const inputs = [];
  const requests = [];
  const { url } = await listen(async (request, response) => {
    const input = RunAgentInputSchema.parse(JSON.parse(await text(request)));
    const run = runs[inputs.length];
    inputs.push(input);
    requests.push({ headers: request.headers, response });
    if (typeof run === "function") return run(response, input);
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const each of [{ type: "RUN_STARTED", threadId: "t", runId: "r" }, run].flat(3)) {
      if (typeof each === "function") await each(response);
      else response.write(typeof each === "string" ? each : `data: ${JSON.stringify(each)}\n\n`);
    }
    response.end();
  });
  return { url, inputs, requests };
}

/** One short line for each message that the agent was sent. */
export function sent({ messages }) {
  return messages.map(({ id, role, content, toolCalls = [], toolCallId }) => {
    const called = toolCalls.map((call) => `${call.id} ${call.function.name}${call.function.arguments}`);
    const who = role === "user" ? role : `${role} ${toolCallId ?? (id.startsWith("msg_") ? "*" : id)}`;
    return `${who}: ${[content ?? [], called].flat().join(" | ")}`;
  });
}
