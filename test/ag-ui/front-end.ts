import { randomUUID } from "node:crypto";
import { HttpAgent } from "@ag-ui/client";
import { agUi } from "sidecall/ag-ui";
import { expect, onTestFinished, vi } from "vitest";
import { startApp } from "../session/app.js";

/** A server with the adapter. The test fails if the official client complains of anything. */
export async function startAgUi(agent, { adapter = {}, ...options } = {}) {
  const app = await startApp(agent, { adapters: [agUi(adapter)], ...options });
  const url = `${app.url}/ag-ui/test`;
  failOnComplaints();
  const session = async (sessionKey = "thread") => (await app.rpc.getSession({ sessionKey })).session;
  return Object.assign(app, {
    thread: session,
    log: async (sessionKey) => app.lines((await session(sessionKey)).id),
    frontEnd: (config = {}) => frontEnd({ url, ...config }),
    post: (body, headers = {}) =>
      fetch(url, {
        method: "POST",
        headers: { authorization: "ann", "content-type": "application/json", ...headers },
        body: JSON.stringify({ threadId: "thread", runId: "run", messages: [user("Hi")], ...body }),
      }),
  });
}

export function failOnComplaints() {
  const complaints = [];
  const spies = ["warn", "error"].map((level) =>
    vi.spyOn(console, level).mockImplementation((...words) => complaints.push(words.join(" "))),
  );
  onTestFinished(() => {
    for (const spy of spies) spy.mockRestore();
    expect(complaints).toEqual([]);
  });
}

export const user = (content, id = randomUUID()) => ({ id, role: "user", content });

/** The official HttpAgent. Each method that runs it gives the run's last event. */
export function frontEnd({ token = "ann", tools = [], ...config }) {
  const agent = new HttpAgent({ threadId: "thread", headers: { authorization: token }, ...config });
  const front = {
    agent,
    /** Of the latest run. */
    events: [],
    types: () => front.events.map(({ type }) => type),
    lines: () => agent.messages.flatMap(describeMessage),
    untilLines: (lines) => expect.poll(front.lines).toEqual(lines),
    async run(parameters = {}) {
      const events = [];
      front.events = events;
      const declared = tools.map(({ name, description, parameters, metadata }) => ({
        name,
        description,
        ...(parameters && { parameters }),
        ...(metadata && { metadata }),
      }));
      await agent.runAgent({ tools: declared, ...parameters }, { onEvent: ({ event }) => void events.push(event) });
      return events.at(-1);
    },
    say(content, parameters) {
      agent.addMessage(user(content));
      return front.run(parameters);
    },
    /** Answers the calls that the last run left pending, in order. */
    answer(...results) {
      const ids = front.events.at(-1).outcome.pendingToolCallIds;
      for (const [index, result] of results.entries()) {
        const fields = typeof result === "string" ? { content: result } : result;
        agent.addMessage({ id: randomUUID(), role: "tool", toolCallId: ids[index], ...fields });
      }
      return front.run();
    },
    /** Answers the interrupts in order. Undefined cancels one. */
    resume: (...payloads) =>
      front.run({
        resume: agent.pendingInterrupts.map(({ id: interruptId }, index) =>
          payloads[index] === undefined
            ? { interruptId, status: "cancelled" }
            : { interruptId, status: "resolved", payload: payloads[index] },
        ),
      }),
  };
  return front;
}

function describeMessage({ role, content, toolCalls, activityType }) {
  if (toolCalls) return toolCalls.map(({ function: call }) => `call: ${call.name} ${call.arguments}`);
  return `${activityType ?? role}: ${typeof content === "string" ? content : JSON.stringify(content)}`;
}
