// What a model can get wrong in one answer, through the real provider packages.

import { RunState } from "sidecall/protocol";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { gemini, openrouter, providers, spec } from "../../providers/index.js";
import { cartRead } from "../app.js";
import { payCall, skipPauses, startPaying, startWithProvider } from "../remote-model.js";

const done = { text: "Done." };

async function expectRetryAfter(fault, provider) {
  const modelTimeoutMs = 77_000;
  const replies = [{ text: "Lost.", calls: [payCall()], fault }, { text: "Kept.", calls: [payCall()] }, done];
  const { app, remote, pay } = await startPaying(provider, replies, { modelTimeoutMs });
  skipPauses(app);
  const deadline = app.clock.hold(modelTimeoutMs);
  const send = (wait) => app.ask("go", { requestId: "go", wait });
  const { sessionId } = await send(false);
  if (fault === "hang") {
    await expect.poll(async () => (await app.lines(sessionId))[1]).toContain("Lost.");
    deadline.expire();
  }
  await send(true);
  const lines = ["user: go", "assistant: Kept.", "pay succeeded", "assistant: Done."];
  expect(await app.lines(sessionId), provider.name).toEqual(lines);
  expect(pay).toHaveBeenCalledOnce();
  expect(remote.requests[1].body).toEqual(remote.requests[0].body);
  await expect.poll(() => remote.requests[0].isOpen).toBe(false);
}

describe.each([...providers, openrouter])(`$name, spec ${spec}`, (provider) => {
  test("a call with no input runs with an empty one, though the finish reason says stop", async () => {
    const { app, pay } = await startPaying(provider, [{ calls: [payCall({ input: "" })], finish: "stop" }, done]);
    expect((await app.ask("go")).turn.text).toBe("Done.");
    expect(pay).toHaveBeenCalledExactlyOnceWith({}, expect.anything());
  });

  test.each([
    ["is cut by the token limit before its input", payCall({ input: "" }), "length", /cut off/],
    ["breaks its schema", payCall({ input: { sum: "all" } }), undefined, /invalid: sum/],
    ["names no tool", payCall({ name: "no such.tool" }), undefined, /no such tool/],
    // Gemini sends calls whole, as objects.
    ...(provider === gemini
      ? []
      : [
          ["is cut by the token limit inside its input", payCall({ input: '{"sum":1' }), "length", /cut off/],
          ["is not JSON", payCall({ input: "{sum}" }), undefined, /not JSON/],
        ]),
  ])("a call that %s never runs, and the model is told why", async (_, call, finish, why) => {
    const input = z.object({ sum: z.number().optional() });
    const { app, remote, pay, refusals } = await startPaying(provider, [{ calls: [call], finish }, done], { input });
    expect((await app.ask("go")).turn.text).toBe("Done.");
    expect(remote.requests[1].results).toMatchObject([{ output: expect.stringMatching(why) }]);
    expect([pay.mock.calls, refusals()]).toEqual([[], []]);
  });

  test.each([
    ["ends with no finish", "end"],
    ["loses its connection", "cut"],
    ["carries an error under HTTP 200", "error"],
  ])("a stream that %s is discarded and tried again, and its call has its effect once", (_, fault) =>
    expectRetryAfter(fault, provider),
  );

  test("a stream that hangs is given up and tried again", () => expectRetryAfter("hang", provider));

  test("a rate limit is waited out for as long as it asks, unless that is too long", async () => {
    const limited = (seconds) => ({ status: 429, message: "Slow down", headers: { "retry-after": seconds } });
    const { app } = await startWithProvider(provider, [limited("7"), done, limited("3600")]);
    const pauses = skipPauses(app);
    expect((await app.ask("go")).turn.text).toBe("Done.");
    expect((await app.ask("go")).turn.errorMessage).toMatch(/rate limit/);
    expect(pauses).toEqual([7_000]);
  });

  test("three broken attempts fail the run in plain sight, and it can be tried again", async () => {
    const broken = ["cut", "error", "end"].map((fault) => ({ text: "Lost.", calls: [payCall()], fault }));
    const { app, pay, refusals } = await startPaying(provider, [...broken, done]);
    const pauses = skipPauses(app);
    const { sessionId, turn } = await app.ask("go");
    expect(turn.state).toBe(RunState.FAILED);
    expect((await app.lines(sessionId)).at(-1)).toMatch(/^notice: .*Try again/);
    expect(pauses).toEqual([500, 1_000]);
    expect((await app.ask("again", { sessionId })).turn.text).toBe("Done.");
    expect([pay.mock.calls, refusals()]).toEqual([[], []]);
  });

  test("calls without end stop at the step budget, across round trips and restarts", async () => {
    const reading = { calls: [{ name: "cart_read", input: {} }] };
    const agent = { tools: [cartRead], maxSteps: 2 };
    const { app, refusals } = await startWithProvider(provider, [reading, reading, done], agent);
    let { sessionId, turn } = await app.ask("go");
    while (turn.state === RunState.WAITING) {
      await app.restart();
      const result = { callId: turn.pendingCalls[0].callId, outcome: { case: "text", value: "x" } };
      ({ turn } = await app.rpc.submitToolResult({ sessionId, ...result, wait: true }));
    }
    expect(turn.errorMessage).toMatch(/limit of 2 steps/);
    expect((await app.ask("next", { sessionId })).turn.text).toBe("Done.");
    expect(refusals()).toEqual([]);
  });

  test("an answer of nothing is tried again, and then fails in plain sight", async () => {
    const { app } = await startWithProvider(provider, [{}, done, {}, { text: " " }, { reasoning: "Hm." }]);
    skipPauses(app);
    const { sessionId } = await app.ask("go");
    await app.ask("more", { sessionId });
    const lines = ["user: go", "assistant: Done.", "user: more", "notice: The model gave no answer. Try again."];
    expect(await app.lines(sessionId)).toEqual(lines);
  });
});
