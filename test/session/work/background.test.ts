import { RunState, ToolCallState } from "sidecall/protocol";
import { implement } from "sidecall/server";
import { replay } from "sidecall/testing";
import { expect, test } from "vitest";
import { z } from "zod";
import { withStore } from "../../../server/cli/database.js";
import { exportText } from "../../../server/replay/export.js";
import { backendTool, gate, list, refusal, startApp } from "../app.js";
import { finish, manualModel, recordingModel, resultsIn, text } from "../models.js";

const json = (value) => ({ case: "json", value: JSON.stringify(value) });
const lastOf = ({ prompt }) => JSON.stringify(prompt.at(-1));

/** Calls the tool "job" when the user says "go", and says whether what it last read was a late result. */
function jobModel() {
  return recordingModel(({ text, step, lateResultOf }) => {
    if (text === "go" && step === 0) return { call: "job" };
    return lateResultOf("job") ? "late" : "ok";
  });
}

async function startJob(spec, run, { model = jobModel(), ...options } = {}) {
  const began = gate();
  const job = implement(backendTool("job", { approval: false, ...spec }), (input, context) => {
    began.open();
    return run(input, context);
  });
  const app = await startApp({ model, tools: [job], widgets: [list] }, options);
  const { sessionId, turn } = await app.ask("go");
  if (!spec.approval) await began.opened;
  const call = async () =>
    (await app.session(sessionId)).items.find(({ content }) => content.case === "toolCall").content.value;
  const ids = { sessionId, callId: (await call()).callId };
  const backend = () => app.sidecall.as({ userId: "ann" });
  const settle = (outcome = json({ rows: 3 })) => backend().settleCall({ ...ids, outcome, wait: true });
  return { app, model, sessionId, turn, ids, call, backend, settle, lines: () => app.lines(sessionId) };
}

async function startDeferred(spec, options) {
  const job = await startJob(spec, (_input, { defer }) => defer(), options);
  await expect.poll(job.call).toMatchObject({ deferred: true });
  return job;
}

const started = ["user: go", "job executing", "assistant: ok"];
const ended = ["user: go", "job succeeded", "assistant: ok", "notice: job finished."];

test("the chat goes on beside a background call, whose result is added to the prompt's end and answered once", async () => {
  const done = gate();
  const { app, model, sessionId, turn, call, lines } = await startJob({ background: true }, (_input, { progress }) => {
    for (let row = 1; row <= 400; row++) progress({ share: row / 1_000, text: `${row} of 1,000` });
    return done.opened;
  });
  expect(turn).toMatchObject({ state: RunState.COMPLETED, text: "ok" });
  await expect.poll(call).toMatchObject({ progress: { share: 0.4, text: "400 of 1,000" } });
  expect((await app.ask("hello", { sessionId })).turn.text).toBe("ok");
  done.open({ url: "secret.csv" });
  await app.untilLines(sessionId, [...ended.slice(0, 3), "user: hello", "assistant: ok", ended[3], "assistant: late"]);
  const [, receipt, hello, late, ...more] = model.requests;
  expect(more).toEqual([]);
  expect(lastOf(receipt)).toContain("Started in the background");
  expect(late.prompt.slice(0, hello.prompt.length)).toEqual(hello.prompt);
  expect(lastOf(late)).toContain("secret.csv");
  expect(
    JSON.stringify([await lines(), await call()], (_key, value) => (typeof value === "bigint" ? 0 : value)),
  ).not.toContain("secret");
  expect((await call()).progress).toBeUndefined();
});

test("a script is not given a late result as the user's words, which may name its tool", async () => {
  const heard = [];
  const model = recordingModel(({ text, step, lateResultOf }) => {
    heard.push([text, lateResultOf("job")?.value]);
    return text === "go" && step === 0 ? { call: "job" } : "ok";
  });
  const { settle } = await startDeferred({ background: true }, { model });
  await settle();
  expect(heard.at(-1)).toEqual(["", { rows: 3 }]);
});

test("a result that comes during a step cuts nothing short, and is read by the next", async () => {
  const model = manualModel();
  const job = implement(backendTool("job", { approval: false, background: true }), () => "done");
  const app = await startApp({ model, tools: [job] });
  const { sessionId } = await app.rpc.sendMessage({ text: "go" });
  (await model.next()).end({ type: "tool-call", toolCallId: "1", toolName: "job", input: "{}" }, finish());
  const second = await model.next();
  await expect.poll(() => app.lines(sessionId)).toContain("notice: job finished.");
  second.end(text("started"), finish());
  const third = await model.next();
  expect(third.prompt.map(({ role }) => role).join(" ")).toBe("user assistant tool assistant user");
  expect(third.prompt.slice(0, 3)).toEqual(second.prompt);
});

test.each([false, true])(
  "a deferred call outlasts a restart and is settled once, with background %s",
  async (background) => {
    const { app, model, ids, turn, call, backend, settle, lines } = await startDeferred({
      background,
      output: z.object({ rows: z.number() }),
    });
    expect(turn).toMatchObject({ state: background ? RunState.COMPLETED : RunState.WAITING, pendingCalls: [] });
    await app.restart();
    await app.skip(60 * 60_000);
    await backend().reportProgress({ ...ids, share: 0 });
    expect(await call()).toMatchObject({ state: ToolCallState.EXECUTING, progress: { share: 0 } });
    expect(await refusal(backend().reportProgress({ ...ids, share: 40 }))).toMatch(/InvalidArgument: share must be/);
    expect(await refusal(app.rpc.settleCall({ ...ids, outcome: json({ rows: 9 }) }))).toMatch(/^PermissionDenied/);
    expect(await refusal(app.rpc.reportProgress(ids))).toMatch(/^PermissionDenied/);
    expect(await refusal(settle(json({ rows: "many" })))).toMatch(/^InvalidArgument.*rows/s);
    const both = await Promise.all([refusal(settle()), refusal(settle())]);
    expect(both.sort()).toEqual([expect.stringMatching(/^AlreadyExists/), "not refused"]);
    expect(await lines()).toEqual(background ? [...ended, "assistant: late"] : ended.slice(0, 3));
    expect(model.requests.filter((request) => lastOf(request).includes("rows"))).toHaveLength(1);
  },
);

test("a settlement that comes before the tool has returned defer() stands", async () => {
  const [queued, returned] = [gate(), gate()];
  const { app, sessionId, settle } = await startJob({ background: true }, async (_input, { defer }) => {
    await queued.opened;
    returned.open();
    return defer();
  });
  expect((await settle()).turn.text).toBe("late");
  queued.open();
  await returned.opened;
  await app.restart();
  expect(await app.lines(sessionId)).toEqual([...ended, "assistant: late"]);
});

test("past its deadline a deferred call has an unknown outcome, and takes no result", async () => {
  const { app, model, sessionId, settle } = await startDeferred({ background: true, timeoutMs: 600_000 });
  await app.skip(600_000);
  await app.untilLines(sessionId, [
    "user: go",
    "job outcome_unknown",
    "assistant: ok",
    "notice: job did not finish.",
    "assistant: late",
  ]);
  expect(lastOf(model.requests.at(-1))).toContain("did not report back in time");
  expect(await refusal(settle())).toMatch(/^AlreadyExists/);
});

test("a message moves a deferred call to the background, so its result is not lost", async () => {
  const { app, sessionId, settle, lines } = await startDeferred({});
  await app.ask("hello", { sessionId });
  await settle();
  expect(await lines()).toEqual([
    "user: go",
    "job succeeded",
    "user: hello",
    "assistant: ok",
    ended[3],
    "assistant: late",
  ]);
});

test.each([
  ["Stop", ({ app, sessionId }) => app.rpc.stopRun({ sessionId })],
  ["an edit", ({ app, sessionId }) => app.ask("other", { sessionId, replacesItemId: 1 })],
])("after %s, a result is stored and wakes nobody", async (_name, act) => {
  const job = await startDeferred({ background: true });
  await act(job);
  const { length } = job.model.requests;
  await job.settle();
  expect((await job.lines()).at(-1)).toBe("notice: job finished.");
  expect(job.model.requests).toHaveLength(length);
  await job.app.ask("and?", { sessionId: job.sessionId });
  expect(job.model.requests.at(-1).prompt[0].role).toBe("user");
  expect(lastOf(job.model.requests.at(-1))).toMatch(/rows.*and\?/);
});

test("regenerating keeps a background call that has begun, so that it is not made twice", async () => {
  const { app, sessionId, lines } = await startDeferred({ background: true });
  await app.rpc.regenerate({ sessionId, wait: true });
  expect(await lines()).toEqual(started);
});

test("cancelling aborts the code, tells a worker, and starts no run", async () => {
  const aborted = gate();
  const { app, model, ids, backend, lines } = await startJob({ background: true }, (_input, { signal }) => {
    signal.addEventListener("abort", aborted.open);
    return gate().opened;
  });
  expect(await refusal(app.as("bob").cancelCall(ids))).toMatch(/^NotFound/);
  await app.rpc.cancelCall(ids);
  await aborted.opened;
  expect(await refusal(backend().reportProgress(ids))).toMatch(/^AlreadyExists/);
  expect(await lines()).toEqual(["user: go", "job cancelled", "assistant: ok", "notice: job was cancelled."]);
  expect(model.requests).toHaveLength(2);
});

test("a background call's question and widget outlast a message and Stop", async () => {
  const { app, sessionId, call } = await startJob({ background: true }, async (_input, { ask, widgets }) => {
    const widget = widgets.start(list, { title: "" });
    const { value } = await ask("Which?", z.object({ title: z.string() }));
    widget.merge(value);
  });
  await expect.poll(call).toMatchObject({ awaitsAnswer: true });
  const { turn } = await app.ask("hello", { sessionId });
  await app.rpc.stopRun({ sessionId });
  await app.rpc.submitToolResult({ sessionId, callId: turn.pendingCalls[0].callId, outcome: json({ title: "All" }) });
  await expect.poll(call).toMatchObject({ state: ToolCallState.SUCCEEDED, awaitsAnswer: false });
  expect(await app.lines(sessionId)).toContain('List {"title":"All","rows":[]}');
});

test("at most five runs follow each other with no input", async () => {
  const model = recordingModel(({ prompt }) => (prompt.at(-1).role === "user" ? { call: "job" } : "ok"));
  const { app, sessionId, backend } = await startDeferred({ background: true }, { model });
  const settleOpen = async () => {
    const calls = (await app.session(sessionId)).items.map(({ content }) => content.value);
    const { callId } = calls.find(({ state }) => state === ToolCallState.EXECUTING);
    return (await backend().settleCall({ sessionId, callId, outcome: json(1), wait: true })).turn.text;
  };
  const answers = [];
  for (let run = 0; run < 6; run++) answers.push(await settleOpen());
  expect(answers).toEqual(["ok", "ok", "ok", "ok", "ok", ""]);
  await app.ask("again", { sessionId });
  expect(await settleOpen()).toBe("ok");
});

test("every tab shows the progress, and one of them cancels the call", async () => {
  const { app, sessionId, ids, backend } = await startDeferred({ background: true });
  const tabs = [app.overlay(), app.overlay()];
  const callIn = (tab) => () =>
    tab
      .getStore()
      .getState()
      .items.find(({ type }) => type === "tool");
  for (const tab of tabs) {
    tab.connect();
    await tab.openThread(sessionId);
    await expect.poll(callIn(tab)).toMatchObject({ outlasts: true });
  }
  await backend().reportProgress({ ...ids, share: 0.4, text: "400" });
  for (const tab of tabs) await expect.poll(callIn(tab)).toMatchObject({ progress: { share: 0.4, text: "400" } });
  await tabs[0].cancelCall(ids.callId);
  for (const tab of tabs) await expect.poll(callIn(tab)).toMatchObject({ status: "cancelled" });
});

test("a tool that is cut off while it asks is said to have waited, not that it may have finished", async () => {
  const { app, model, sessionId, call } = await startJob({}, (_input, { ask }) => ask("Why?", z.object({})));
  expect(await call()).toMatchObject({ state: ToolCallState.EXECUTING, awaitsAnswer: true });
  await app.ask("hello", { sessionId });
  expect(await call()).toMatchObject({ state: ToolCallState.OUTCOME_UNKNOWN, awaitsAnswer: true });
  expect(resultsIn(model.requests.at(-1))).toEqual([
    expect.stringMatching(/^Cut off while it waited for the user's answer/),
  ]);
});

test("an export replays with the same prompts, and masks all that a sensitive call's end says", async () => {
  const recorded = async (spec) => {
    const job = await startJob({ background: true, ...spec }, (_input, { defer }) => defer());
    if (spec.approval) await job.app.rpc.decideApproval({ ...job.ids, approved: true, wait: true });
    await job.backend().reportProgress({ ...job.ids, text: "4111 so far" });
    await job.settle(spec.approval ? { case: "errorMessage", value: "4111 failed" } : json("4111"));
    return { ...job, text: await withStore(job.app.database, (store) => exportText(store, job.sessionId)) };
  };
  expect((await recorded({ effect: "sensitive", approval: true })).text).not.toContain("4111 ");

  const { model, text } = await recorded({});
  const again = jobModel();
  const tools = [implement(backendTool("job", { approval: false, background: true }), expect.unreachable)];
  await replay(text, { model: again, tools });
  expect(again.requests.map(({ prompt }) => prompt)).toEqual(model.requests.map(({ prompt }) => prompt));
});
