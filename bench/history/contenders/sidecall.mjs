import { defineTool } from "sidecall";
import { RunState } from "sidecall/protocol";
import { createSidecall, implement } from "sidecall/server";
import { modelAt } from "../../server/model.mjs";
import { call, subscribe } from "../../server/rpc.mjs";
import { longTurns, lookUp, result, tool } from "../script.mjs";

export async function serve({ database, providerUrl }) {
  const lookup = implement(defineTool({ ...tool, mode: "backend", effect: "read-only" }), () => result);
  const sidecall = createSidecall({
    // With the default context, the history would be trimmed, and the peer's is not.
    agents: { bench: { model: await modelAt(providerUrl), tools: [lookup], contextTokens: 200_000 } },
    authenticate: (request) => ({ userId: request.headers.get("authorization") }),
    // One user asks far faster than a person types.
    limits: { user: { messagesPerMinute: 1e6, commandsPerMinute: 1e6, tokensPerDay: 1e12 } },
    database,
  });
  return { listener: sidecall.node };
}

/** As a page does, it keeps one stream open. */
export async function open(connection) {
  let sessionId;
  for (let turn = 0; turn < longTurns; turn++) {
    ({ sessionId } = await call(connection, "sendMessage", { sessionId, text: lookUp, wait: true }));
  }
  const updates = subscribe(connection, sessionId);
  while (!(await updates.next()).value.caughtUp);
  return async (text) => {
    await call(connection, "sendMessage", { sessionId, text, requestId: crypto.randomUUID() });
    for (let answer = ""; ; ) {
      for (const { kind } of (await updates.next()).value.events) {
        if (kind.case === "delta") answer += kind.value;
        if (kind.case === "item") answer = kind.value.content.value.text;
        if (kind.case === "run" && kind.value.state !== RunState.RUNNING) return answer;
      }
    }
  };
}
