import { Need, RunState } from "sidecall/protocol";
import { implement } from "sidecall/server";
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { clockWithoutSweeps } from "../../clock.js";
import { backendTool, gate, refusal, startApp } from "../app.js";
import { recordingModel, resultsIn } from "../models.js";

const size = z.object({ size: z.number().int().min(30), wide: z.boolean().default(false) });
const json = (value) => ({ case: "json", value: JSON.stringify(value) });
const asked = ["user: go", "fit executing", "fit requested"];

/** Starts a turn whose backend tool is `run`, and waits for its question. `heard` has what each `ask` gave. */
async function start(run = (ask) => ask(), contract = {}, { wait = true, ...options } = {}) {
  const heard = [];
  const tool = implement(backendTool("fit", { approval: false, ...contract }), (_, context) => {
    const ask = async (schema = size) => {
      const answer = await context.ask("Which size?", schema);
      heard.push(answer);
      return answer;
    };
    return run(ask, context);
  });
  const model = recordingModel(({ step, text }) => (step === 0 && text === "go" ? { call: "fit" } : "Done."));
  const agent = { model, tools: [tool] };
  const app = await startApp(agent, options);
  const { sessionId, turn } = await app.ask("go", { wait });
  const answer = (outcome, { callId } = turn.pendingCalls[0], rpc = app.rpc) =>
    rpc.submitToolResult({ sessionId, callId, outcome, wait: true });
  return { app, agent, sessionId, turn, heard, answer, read: () => resultsIn(model.requests.at(-1)) };
}

test("a question waits as a form, and the model reads only what its tool returns", async () => {
  const { app, sessionId, turn, answer, read } = await start();
  expect(turn).toMatchObject({
    state: RunState.WAITING,
    pendingCalls: [{ name: "fit", needs: Need.RESULT, form: { message: "Which size?" } }],
  });
  expect(JSON.parse(turn.pendingCalls[0].form.schemaJson).required).toEqual(["size"]);
  expect(await app.lines(sessionId)).toEqual(asked);

  expect((await answer(json({ size: 42 }))).turn).toMatchObject({ state: RunState.COMPLETED, text: "Done." });
  expect(read()).toEqual(['{"status":"answered","value":{"size":42,"wide":false}}']);
  expect(await refusal(answer(json({ size: 43 })))).toMatch(/^AlreadyExists/);
});

test.for([
  ["denied", true, "denied"],
  ["cancelled", true, "cancelled"],
  ["errorMessage", "No form here", "cancelled"],
])("the outcome %s reaches the tool, which goes on", async ([kind, value, status]) => {
  const { answer, read } = await start();
  await answer({ case: kind, value });
  expect(read()).toEqual([JSON.stringify({ status })]);
});

test("an invalid answer is refused with its cause, and the question stays open", async () => {
  const { app, sessionId, answer, heard } = await start();
  expect(await refusal(answer(json({ size: 3 })))).toMatch(/^InvalidArgument: json is invalid: size/);
  for (const outcome of [json([]), json(null), { case: "json", value: "" }, { case: "text", value: '{"size":42}' }]) {
    expect(await refusal(answer(outcome))).toMatch(/^InvalidArgument/);
  }
  expect(await app.lines(sessionId)).toEqual(asked);
  await answer(json({ size: 42 }));
  expect(heard).toMatchObject([{ value: { size: 42 } }]);
});

test("an answer that breaks a rule written as code is asked for again, with the reason", async () => {
  const { answer, heard } = await start((ask) => ask(size.refine(({ size }) => size % 2 === 0, "Even sizes only")));
  const [again] = (await answer(json({ size: 41 }))).turn.pendingCalls;
  expect(again.form.message).toBe("Which size?\n\nEven sizes only");
  await answer(json({ size: 42 }), again);
  expect(heard).toMatchObject([{ value: { size: 42 } }]);
});

test("questions that are open together may be answered in any order", async () => {
  const { app, sessionId, answer, read } = await start((ask) => Promise.all([ask(), ask()]));
  await app.untilLines(sessionId, [...asked, "fit requested"]);
  const [first, second] = (await app.session(sessionId)).items.slice(-2).map(({ content }) => content.value);
  expect((await answer(json({ size: 32 }), second)).turn.state).toBe(RunState.WAITING);
  await answer(json({ size: 31 }), first);
  expect(JSON.parse(read()[0]).map(({ value }) => value.size)).toEqual([31, 32]);
});

test.for([
  [
    "a new message",
    ({ app, sessionId }) => app.ask("never mind", { sessionId }),
    ["user: never mind", "assistant: Done."],
  ],
  ["Stop", ({ app, sessionId }) => app.rpc.stopRun({ sessionId }), []],
  ["a restart", ({ app }) => app.restart(), ["assistant: Done."]],
])("%s closes the question, aborts its tool, and refuses a late answer", async ([, interrupt, after]) => {
  const signals = [];
  const started = await start((ask, { signal }) => signals.push(signal) && ask());
  await interrupt(started);
  await started.app.untilLines(started.sessionId, ["user: go", "fit outcome_unknown", "fit cancelled", ...after]);
  expect((await started.app.session(started.sessionId)).items[1].content.value.awaitsAnswer).toBe(true);
  await expect.poll(() => started.heard).toEqual([{ status: "cancelled" }]);
  expect(signals.map(({ aborted }) => aborted)).toEqual([true]);
  expect(await refusal(started.answer(json({ size: 42 })))).toMatch(/^AlreadyExists/);
  expect(started.app.logged).toEqual([]);
});

test("a message that was already queued takes the question's place", async () => {
  const { open, opened } = gate();
  const { app, sessionId, heard } = await start((ask) => opened.then(() => ask()), {}, { wait: false });
  await app.untilLines(sessionId, ["user: go", "fit executing"]);
  await app.rpc.sendMessage({ sessionId, text: "never mind" });
  open();
  const lines = ["user: go", "fit outcome_unknown", "fit cancelled", "user: never mind", "assistant: Done."];
  await app.untilLines(sessionId, lines);
  expect(heard).toEqual([{ status: "cancelled" }]);
});

test("another server can take the answer", async () => {
  const { app, agent, answer, heard } = await start();
  const other = await startApp(agent, { database: app.database });
  expect((await answer(json({ size: 42 }), undefined, other.rpc)).turn.text).toBe("Done.");
  expect(heard).toMatchObject([{ value: { size: 42 } }]);
});

test("deleting the session ends the wait", async () => {
  const { app, sessionId, heard } = await start();
  await app.rpc.deleteSession({ sessionId });
  await expect.poll(() => heard).toEqual([{ status: "cancelled" }]);
});

test("a question expires after 15 minutes, and its tool goes on", async () => {
  const { app, sessionId, read } = await start();
  await app.skip(14 * 60_000);
  expect(await app.lines(sessionId)).toEqual(asked);
  await app.skip(60_000);
  await app.untilLines(sessionId, ["user: go", "fit succeeded", "fit timed_out", "assistant: Done."]);
  expect(read()).toEqual(['{"status":"cancelled"}']);
});

test("a tool's time does not run while it asks, and starts again after", async () => {
  const { app, sessionId, answer } = await start((ask) => ask().then(() => gate().opened), { timeoutMs: 200 });
  // Timers of one length fire in order, so the tool's has by the time that this one does.
  await new Promise((resolve) => setTimeout(resolve, 200));
  expect(await app.lines(sessionId)).toEqual(asked);
  await answer(json({ size: 42 }));
  expect(await app.lines(sessionId)).toEqual(["user: go", "fit outcome_unknown", "fit succeeded", "assistant: Done."]);
});

/** Asks on a server that then neither renews its leases nor sweeps, and gives the one that takes over after `ms`. */
async function afterCrash(ms, contract = {}) {
  const started = await start(undefined, contract, { clock: clockWithoutSweeps() });
  const next = await startApp(started.agent, { database: started.app.database });
  // So that neither server has a tool to wait for as it closes.
  onTestFinished(async () => {
    await next.rpc.stopRun({ sessionId: started.sessionId });
    await started.app.session(started.sessionId);
  });
  await next.skip(ms);
  return { ...started, next };
}

async function expectAskedAgain({ next, sessionId, answer }) {
  expect(next.logged).toEqual([]);
  await next.untilLines(sessionId, asked);
  const again = (await next.session(sessionId)).items.at(-1).content.value;
  expect((await answer(json({ size: 42 }), again, next.rpc)).turn.text).toBe("Done.");
}

test("after a crash, the question closes and the outcome is unknown", async () => {
  const { next, sessionId } = await afterCrash(11_000);
  await next.untilLines(sessionId, ["user: go", "fit outcome_unknown", "fit cancelled", "assistant: Done."]);
});

test("after a crash, a tool that is safe to repeat asks again", async () => {
  await expectAskedAgain(await afterCrash(11_000, { idempotent: true }));
});

test("it asks again too if the outage outlasts the question", async () => {
  await expectAskedAgain(await afterCrash(16 * 60_000, { idempotent: true }));
});

test("a question ends with its tool, and one asked after that is never shown", async () => {
  const { open, opened } = gate();
  let askAgain = async () => {};
  const { app, sessionId, heard } = await start((ask) => {
    askAgain = ask;
    void ask();
    return opened;
  });
  open();
  const lines = ["user: go", "fit succeeded", "fit cancelled", "assistant: Done."];
  await app.untilLines(sessionId, lines);
  await askAgain();
  expect(heard).toEqual([{ status: "cancelled" }, { status: "cancelled" }]);
  expect(await app.lines(sessionId)).toEqual(lines);
});

test("a tool may ask 20 questions, and no more", async () => {
  const { app, sessionId, read } = await start((ask) => Promise.all(Array.from({ length: 30 }, () => ask())));
  await app.untilLines(sessionId, ["user: go", "fit failed", ...Array(20).fill("fit cancelled"), "assistant: Done."]);
  expect(read()[0]).toContain("limit of 20 questions");
});

test("a schema that is not an object's fails the tool, and the log says why", async () => {
  const { app, sessionId } = await start((ask) => ask(z.string()));
  expect(await app.lines(sessionId)).toEqual(["user: go", "fit failed", "assistant: Done."]);
  expect(app.logged).toEqual([expect.stringContaining("ask needs a schema of type")]);
});
