import { Need, RunState, ToolCallState } from "sidecall/protocol";
import { agentTool, createSidecall, handoffTool, implement } from "sidecall/server";
import { scriptedModel } from "sidecall/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { backendTool, cartAdd, gate, list, refusal, startApp } from "../app.js";
import { memory, reply } from "../state.js";

const task = { call: "billing", input: { message: "Refund order 7." } };
const relayAnswer = ({ text, step, resultOf }) =>
  text !== "help" ? "Hello." : step === 0 ? task : `It says: ${resultOf("billing")?.value}`;

/** An agent that asks "billing" whenever the user says "help". */
function startDesk(replies, billing = {}, { script = relayAnswer, tool = {}, ...more } = {}) {
  const tools = [agentTool("billing", { description: "Ask about invoices.", title: "Billing", ...tool })];
  const agents = {
    test: { model: scriptedModel(script), tools },
    billing: { model: scriptedModel(replies), ...billing },
  };
  return startApp(undefined, { agents, ...more });
}

/** A subagent that asks for approval of a refund, and a conversation in which it has just done so. */
async function askForRefund(options = {}, more = {}) {
  const refund = vi.fn(() => "refunded");
  const replies = [["Let me see.", { call: "refund", input: {} }], "All done."];
  const app = await startDesk(replies, { tools: [implement(backendTool("refund", more), refund)] }, options);
  const { sessionId, turn } = await app.ask("help", { agent: "test" });
  await expect.poll(() => stateOf(app, sessionId, "refund")).toBe("AWAITING_APPROVAL");
  const { child, content } = await itemOf(app, sessionId, "refund");
  return { app, refund, sessionId, turn, callId: content.value.callId, childId: child.sessionId };
}

const itemOf = async (app, sessionId, name) =>
  (await app.session(sessionId)).items.findLast(({ content }) => content.value?.name === name);
const stateOf = async (app, sessionId, name) =>
  ToolCallState[(await itemOf(app, sessionId, name))?.content.value.state];
const backendOf = (app) => app.sidecall.as({ userId: "ann" });
const childRunOf = async (app, sessionId) =>
  RunState[(await backendOf(app).getSession({ sessionId })).session.run.state];

test("a subagent answers with its own model and tools, and each model reads only its own conversation", async () => {
  const prompts = { test: "", billing: "" };
  const noting = (name, script) => (turn) => {
    prompts[name] = JSON.stringify(turn.prompt);
    return script(turn);
  };
  const lookUp = vi.fn(() => "hidden total");
  const app = await startDesk(
    noting("billing", ({ step }) => (step === 0 ? ["Looking.", { call: "look", input: {} }] : "It is paid.")),
    { tools: [implement(backendTool("look", { effect: "read-only" }), lookUp)] },
    { script: noting("test", relayAnswer) },
  );
  const { sessionId, turn } = await app.ask("help", { agent: "test", metadataJson: '{"mode":"fast"}' });
  expect(turn).toMatchObject({ state: RunState.COMPLETED, text: "It says: It is paid." });
  const { items } = await app.session(sessionId);
  expect(items.filter(({ child }) => child).map(({ content: { value } }) => value.text ?? value.name)).toEqual([
    "Looking.",
    "look",
    "It is paid.",
  ]);
  expect(items[2].child).toMatchObject({ callItemId: items[1].id, agent: "billing", title: "Billing" });
  expect(JSON.stringify(items, (_, value) => (typeof value === "bigint" ? 0 : value))).not.toContain("hidden total");
  expect(prompts.test).not.toContain("Looking.");
  expect(prompts.billing).toContain("Refund order 7.");
  expect(prompts.billing).not.toContain("help");
  const context = { user: { userId: "ann" }, parentSessionId: sessionId, metadata: { mode: "fast" } };
  expect(lookUp.mock.calls[0][1]).toMatchObject(context);
  expect(app.logged).toEqual([]);
});

test("a subagent with no title is labelled from its name, as its call is", async () => {
  const { app, sessionId } = await askForRefund({ tool: { title: undefined } });
  expect((await itemOf(app, sessionId, "refund")).child.title).toBe("Billing");
});

test("its words stream into its call's card, while a message waits in the queue", async () => {
  const rest = gate();
  async function* parts() {
    yield { type: "text-delta", id: "t", delta: "One, " };
    yield { type: "text-delta", id: "t", delta: "two" };
    await rest.opened;
    yield { type: "text-delta", id: "t", delta: ", three." };
    yield { type: "finish", finishReason: { unified: "stop" } };
  }
  const model = { ...scriptedModel([]), doStream: async () => ({ stream: ReadableStream.from(parts()) }) };
  const overlay = (await startDesk([], { model })).overlay({ agent: "test" });
  const items = () => overlay.getStore().getState().items;
  overlay.connect();
  await overlay.send("help");
  await expect.poll(() => items()[1]?.activity).toMatchObject([{ text: "One, two", status: "streaming" }]);
  await overlay.send("thanks");
  await expect.poll(() => items().map(({ status }) => status)).toEqual(["complete", "executing", "queued"]);
  rest.open();
  await expect.poll(() => items().at(-1).text).toBe("Hello.");
  expect(items()[1]).toMatchObject({ result: "One, two, three.", activity: [{ text: "One, two, three." }] });
});

test("subagents work in parallel, up to their limit", async () => {
  const allStarted = gate();
  let started = 0;
  const app = await startDesk(
    async ({ text }) => {
      if (++started === 8) allStarted.open();
      await allStarted.opened;
      return `${text}!`;
    },
    {},
    {
      script: ({ step, callsOf }) =>
        step === 0
          ? Array.from({ length: 8 }, (_, index) => ({ call: "billing", input: { message: `${index}` } }))
          : callsOf("billing")
              .map(({ value }) => value)
              .join(""),
    },
  );
  expect((await app.ask("go", { agent: "test" })).turn.text).toBe("0!1!2!3!4!5!6!7!");

  const script = ({ step }) => (step === 0 ? Array(9).fill(task) : "Done.");
  const busy = await startDesk([{ call: cartAdd, input: { sku: "a" } }], { tools: [cartAdd] }, { script });
  const { sessionId, turn } = await busy.ask("go", { agent: "test" });
  expect(turn.pendingCalls).toHaveLength(8);
  expect((await busy.session(sessionId)).items.flatMap(({ content }) => content.value.reason || [])).toEqual([
    expect.stringContaining("only 8 subagents"),
  ]);
});

test("an approval shows in the parent under the subagent's name, outlasts a restart, and is taken once", async () => {
  const { app, refund, sessionId, callId, turn } = await askForRefund();
  await app.restart();
  expect(turn.pendingCalls).toMatchObject([{ callId, name: "refund", agent: "billing", needs: Need.APPROVAL }]);
  expect(refund).not.toHaveBeenCalled();
  const approve = (requestId) => app.rpc.decideApproval({ sessionId, callId, approved: true, wait: true, requestId });
  expect((await approve("first")).turn.text).toBe("It says: All done.");
  expect((await approve("first")).turn.text).toBe("It says: All done.");
  expect(await refusal(approve("second"))).toMatch(/^AlreadyExists/);
  expect(refund).toHaveBeenCalledOnce();
});

test("the page runs a subagent's page call, answers its question, and acts in its widget", async () => {
  const confirm = implement(backendTool("confirm", { approval: false }), async (_, { ask, widgets }) => {
    await widgets.show(list, { title: "Invoices" });
    return (await ask("Which?", z.object({ id: z.number() }))).value.id;
  });
  const app = await startDesk(
    ({ step, resultOf }) =>
      [{ call: cartAdd, input: { sku: "a" } }, { call: "confirm" }][step] ??
      `${resultOf(cartAdd).value.count} and ${resultOf("confirm").value}`,
    { tools: [cartAdd, confirm], widgets: [list] },
  );
  const overlay = app.overlay({ agent: "test" });
  const add = vi.fn(() => ({ count: 3 }));
  overlay.tools.register(cartAdd, add);
  overlay.connect();
  const items = () => overlay.getStore().getState().items;
  await overlay.send("help");
  await expect.poll(() => items().at(-1)?.form?.message).toBe("Which?");
  const { callId, child } = items().at(-1);
  expect(child).toMatchObject({ agent: "billing", title: "Billing" });
  await expect(overlay.tools.submitResult(callId, { result: { id: "x" } })).rejects.toThrow(/id/);
  await overlay.tools.submitResult(callId, { result: { id: 7 } });
  await expect.poll(() => items().at(-1).text).toBe("It says: 3 and 7");
  expect(add).toHaveBeenCalledOnce();
  await overlay.sendAction(items().find(({ type }) => type === "widget").id, "pick", { sku: "a" });
  await expect.poll(() => items().at(-1).text).toBe("Hello.");
});

test.each([
  ["Stop", (app, sessionId) => app.rpc.stopRun({ sessionId })],
  ["a message", (app, sessionId) => app.ask("never mind", { sessionId })],
  ["the end of its time", (app) => app.skip(25 * 60 * 60_000)],
])("%s ends a subagent that waits, and its approval", async (_, end) => {
  const { app, refund, sessionId, callId, childId } = await askForRefund();
  await end(app, sessionId);
  expect(await stateOf(app, sessionId, "refund")).toBe("CANCELLED");
  expect(await stateOf(app, sessionId, "billing")).toMatch(/CANCELLED|TIMED_OUT/);
  expect(await refusal(app.rpc.decideApproval({ sessionId, callId, approved: true }))).toMatch(/^AlreadyExists/);
  await expect.poll(() => childRunOf(app, childId)).toBe("STOPPED");
  expect(refund).not.toHaveBeenCalled();
});

test.each([false, true])(
  "Stop aborts a subagent's tool, whose outcome is unknown (background: %s)",
  async (background) => {
    const [began, aborted] = [gate(), gate()];
    const pay = implement(backendTool("pay", { approval: false }), (_, { signal }) => {
      signal.addEventListener("abort", aborted.open);
      began.open();
      return new Promise(() => {});
    });
    const app = await startDesk([{ call: "pay" }], { tools: [pay] }, { tool: { background } });
    const { sessionId } = await app.rpc.sendMessage({ text: "help", agent: "test" });
    await began.opened;
    await app.rpc.stopRun({ sessionId });
    await aborted.opened;
    for (const name of ["pay", "billing"]) expect(await stateOf(app, sessionId, name)).toBe("OUTCOME_UNKNOWN");
  },
);

test("a background subagent's approval outlasts messages and edits, and its answer wakes the model", async () => {
  const script = ({ text, step, prompt }) =>
    JSON.stringify(prompt).includes("All done.") ? "Billing is done." : text === "help" && step === 0 ? task : "Hello.";
  const { app, refund, sessionId, callId } = await askForRefund({ script, tool: { background: true } });
  await app.ask("hello?", { sessionId });
  const replacesItemId = (await app.session(sessionId)).items.find(({ content }) => content.value.text === "hello?").id;
  await app.ask("hi?", { sessionId, replacesItemId });
  await app.rpc.regenerate({ sessionId, wait: true });
  await app.rpc.decideApproval({ sessionId, callId, approved: true });
  await expect.poll(async () => (await app.lines(sessionId)).at(-1)).toContain("Billing is done.");
  expect(refund).toHaveBeenCalledOnce();
});

test("an edit takes a subagent's work away with its call", async () => {
  const { app, sessionId, childId } = await askForRefund();
  await app.ask("hi", { sessionId, replacesItemId: 1 });
  expect(await app.lines(sessionId)).toHaveLength(2);
  await expect.poll(() => childRunOf(app, childId)).toBe("STOPPED");
});

test("a subagent's session is no thread of the user's, and is exported and deleted with its parent", async () => {
  const events = [];
  const { app, sessionId, childId } = await askForRefund({ onEvent: (event) => events.push(event) });
  expect((await app.rpc.listSessions({})).sessions.map(({ id }) => id)).toEqual([sessionId]);
  expect(await refusal(app.session(childId))).toMatch(/^NotFound/);
  expect(await refusal(backendOf(app).deleteSession({ sessionId: childId }))).toMatch(/^InvalidArgument/);
  const asked = events.filter(({ item }) => item?.content.value.name === "refund");
  expect(asked).toMatchObject([{ sessionId: childId, parentSessionId: sessionId, agent: "billing" }]);
  const { text } = await app.sidecall.exportUser({ userId: "ann" });
  expect(text).toMatch(new RegExp(`Conversations: 1\n.*Id: ${childId}.*Let me see`, "s"));
  await app.rpc.deleteSession({ sessionId });
  expect(await refusal(childRunOf(app, childId))).toMatch(/^NotFound/);
});

test.each([
  ["deleteUser", (app) => app.sidecall.deleteUser({ userId: "ann" })],
  ["retention", (app) => app.skip(2 * 86_400_000).then(() => app.skip(2 * 86_400_000))],
])("%s removes a subagent's session", async (_, remove) => {
  const { app, sessionId, callId, childId } = await askForRefund({ retentionDays: 1 });
  await app.rpc.decideApproval({ sessionId, callId, approved: true, wait: true });
  await remove(app);
  await expect.poll(() => refusal(childRunOf(app, childId))).toMatch(/^NotFound/);
});

test("a sensitive call's payload is masked in the parent's export too", async () => {
  const { app, sessionId, callId } = await askForRefund({}, { effect: "sensitive", showResult: true });
  await app.rpc.decideApproval({ sessionId, callId, approved: true, wait: true });
  expect((await itemOf(app, sessionId, "refund")).content.value.result.value.value).toContain("refunded");
  expect(await app.sidecall.exportSession(sessionId)).not.toContain("refunded");
});

test("a subagent's subagent is answered at the top, and goes no deeper", async () => {
  const pay = vi.fn(() => "paid");
  const tools = [agentTool("billing", { description: "Again." }), implement(backendTool("pay"), pay), handoffTool()];
  const app = await startDesk(
    ({ step, resultOf, has }) => {
      if (has("handoff")) throw new Error("a subagent was offered the handoff");
      if (step === 0) return task;
      if (resultOf("billing").ok) return `>${resultOf("billing").value}`;
      return resultOf("pay") ? `${resultOf("billing").value}` : { call: "pay" };
    },
    { tools },
  );
  const { sessionId, turn } = await app.ask("help", { agent: "test" });
  const [{ callId }] = turn.pendingCalls;
  const { text } = (await app.rpc.decideApproval({ sessionId, callId, approved: true, wait: true })).turn;
  expect(text).toMatch(/^It says: >.*only 2 deep/);
  expect(pay).toHaveBeenCalledOnce();
});

test("a subagent spends the user's tokens, and the parent is told when it fails", async () => {
  const billing = { modelOptions: { maxOutputTokens: 19_990 } };
  const app = await startDesk(["Hi."], billing, { limits: { user: { tokensPerDay: 20_010 } } });
  expect((await app.ask("help", { agent: "test" })).turn.text).toMatch(/did not finish: .*limit for today/);
});

test("guards read a subagent's task, and its answer", async () => {
  const seen = [];
  const guard = ({ kind, text }, { agent }) => {
    seen.push(`${agent} ${kind}`);
    if (agent === "billing") return text.includes("8") ? { block: "Not that order." } : { text: "Refund nothing." };
    return kind === "tool-result" ? { text: text.toUpperCase() } : undefined;
  };
  const script = ({ text, step, resultOf }) =>
    step === 0 ? { call: "billing", input: { message: text } } : `${resultOf("billing").value}`;
  const app = await startDesk(({ text }) => text, {}, { script, guards: [guard] });
  expect((await app.ask("order 7", { agent: "test" })).turn.text).toBe("REFUND NOTHING.");
  expect(seen).toEqual(["test message", "billing message", "test tool-result"]);
  expect((await app.ask("order 8", { agent: "test" })).turn.text).toContain("blocked: Not that order.");
});

test("a subagent that the server lacks is named at start-up, or else to the model", async () => {
  const tools = [agentTool("billing", { description: "Ask." })];
  const model = scriptedModel(relayAnswer);
  const start = () => createSidecall({ agents: { desk: { model, tools } }, authenticate: () => null });
  expect(start).toThrow('Agent "desk": agentTool("billing") names no agent in `agents`.');
  const app = await startApp({ model, tools: () => tools });
  expect((await app.ask("help")).turn.text).toContain('no agent named "billing"');
});

test("what a subagent saves to a memory reaches the page, shows in the chat, and can be undone", async () => {
  const edits = [
    { call: memory, input: { append: { facts: ["Pays late."] } } },
    { call: reply, input: { append: { body: "Its own draft." } } },
  ];
  const agents = {
    test: {
      model: scriptedModel(relayAnswer),
      tools: [agentTool("billing", { description: "Ask." })],
      state: [memory],
    },
    billing: { model: scriptedModel([edits, "Noted."]), state: [memory, reply] },
  };
  const overlay = (await startApp(undefined, { agents })).overlay({ agent: "test" });
  onTestFinished(overlay.connect());
  const state = overlay.state(memory);
  onTestFinished(state.subscribe(() => {}));
  await expect.poll(() => state.info().status).toBe("saved");
  await overlay.send("help");
  const saved = (await overlay.whenIdle()).items.filter((item) => item.stateCall);
  expect(saved).toMatchObject([{ name: "edit_memory", stateCall: { scope: "user" } }]);
  await expect.poll(() => state.get().facts).toEqual(["Pays late."]);
  await overlay.undoStateCall(saved[0].id);
  await expect.poll(() => state.get().facts).toEqual([]);
  expect(
    overlay
      .getStore()
      .getState()
      .items.find((item) => item.stateCall).stateCall.undone,
  ).toBe(true);
});
