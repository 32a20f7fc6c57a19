import { RunState } from "sidecall/protocol";
import { expect, test } from "vitest";
import { cartRead, startApp } from "../app.js";
import { finish, manualModel, text } from "../models.js";

test.each([
  ["before the first token", [], []],
  ["in text", [text("So far")], ["assistant: So far (interrupted)"]],
  ["in reasoning", [{ type: "reasoning-delta", id: "0", delta: "Hm" }], ["reasoning: Hm (interrupted)"]],
  ["in a call's input", [{ type: "tool-input-start", id: "0", toolName: "cart_read" }], ["cart.read cancelled"]],
])(
  "a stop %s from another server aborts the provider, keeps what was shown, and the next message works",
  async (_, parts, kept) => {
    const agent = { model: manualModel(), tools: [cartRead] };
    const working = await startApp(agent);
    const other = await startApp(agent, { database: working.database });
    const { sessionId } = await working.rpc.sendMessage({ text: "one" });
    const request = await agent.model.next();
    request.write(...parts);
    await expect.poll(() => other.lines(sessionId)).toHaveLength(1 + kept.length);
    await other.rpc.stopRun({ sessionId });
    await expect.poll(() => request.abortSignal.aborted).toBe(true);
    expect((await working.session(sessionId)).run.state).toBe(RunState.STOPPED);

    await other.rpc.sendMessage({ sessionId, text: "two" });
    (await agent.model.next()).end(text("ok"), finish());
    await working.untilLines(sessionId, ["user: one", ...kept, "user: two", "assistant: ok"]);
    expect([working.logged, other.logged]).toEqual([[], []]);
  },
);
