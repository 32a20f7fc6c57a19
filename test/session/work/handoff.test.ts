import { EventService, HandoffOrigin, HandoffService, HandoffState, RunState } from "sidecall/protocol";
import { agentTool, handoffTool, implement } from "sidecall/server";
import { replay, scriptedModel } from "sidecall/testing";
import { expect, test } from "vitest";
import { clockWithoutSweeps, stopClock } from "../../clock.js";
import { adminOf, readFeed } from "../../storage/admin.js";
import { backendTool, cartRead, gate, refusal, skipTime, startApp } from "../app.js";
import { manualModel, text } from "../models.js";

const refund = implement(backendTool("refund"), () => "refunded");
const waiting = "notice: Waiting for a person to join.";
const joined = (name) => `notice: ${name} has joined the conversation.`;
const left = (name) => `notice: ${name} has left the conversation.`;
const nobody = "notice: Nobody is available right now. The assistant can go on helping.";

/** An agent that hands over at "human", and the prompts that its model has been sent. */
async function startDesk(options = {}, more = {}) {
  const prompts = [];
  const model = scriptedModel(({ text, step, prompt }) => {
    prompts.push(JSON.stringify(prompt));
    const handoff = { call: "handoff", input: { reason: "A broken heel" } };
    if (step === 0 && text === "human") return ["One moment.", handoff];
    if (step === 0 && text === "both") return [handoff, { call: "refund" }];
    return step === 0 && text === "refund" ? { call: "refund" } : "model here";
  });
  const agent = { model, tools: [handoffTool({ waitMs: 60_000 }), refund], ...more };
  const app = await startApp(agent, options);
  const desk = await adminOf(app, HandoffService);
  const hold = async (sessionId, operatorName = "Ayşe", fields = {}) => {
    const { holdId } = await desk.takeOver({ sessionId, operatorName, ...fields });
    return { sessionId, holdId };
  };
  const lines = async (sessionId) =>
    (await app.session(sessionId)).items.map(({ content: { case: kind, value } }) => {
      if (kind === "toolCall") return `${value.name}: ${value.reason || "ok"}`;
      return `${kind === "notice" ? kind : value.operatorName || (value.role === 1 ? "user" : "model")}: ${value.text}`;
    });
  const untilLast = (sessionId, last) =>
    expect.poll(async () => (await lines(sessionId)).slice(-last.length)).toEqual(last);
  return { app, agent, desk, prompts, hold, lines, untilLast };
}

test("the model hands over, is silent while an operator answers, and reads it all afterwards", async () => {
  const { app, agent, desk, prompts, hold, lines } = await startDesk();
  stopClock();
  const { sessionId, turn } = await app.ask("human");
  expect(turn).toMatchObject({
    state: RunState.STOPPED,
    text: "One moment.",
    handoff: { state: HandoffState.WAITING },
  });
  await app.skip(12_000);
  await app.ask("order 7", { sessionId });
  expect((await desk.listHandoffs({})).handoffs).toMatchObject([
    {
      summary: { id: sessionId, title: "human" },
      userId: "ann",
      handoff: { state: HandoffState.WAITING, origin: HandoffOrigin.MODEL, reason: "A broken heel" },
      ageSeconds: 12,
      awaitsReply: true,
    },
  ]);

  const held = await hold(sessionId);
  const { itemId } = await desk.reply({ ...held, text: "I will send a new pair." });
  await app.sidecall.as({ userId: "ann" }).post({ sessionId, notice: "Shipped", run: true });
  expect((await desk.listHandoffs({ state: HandoffState.HELD })).handoffs).toMatchObject([{ awaitsReply: false }]);
  expect((await desk.listHandoffs({ state: HandoffState.WAITING })).handoffs).toEqual([]);
  await desk.handBack(held);
  expect((await app.session(sessionId)).run.state).toBe(RunState.STOPPED);
  expect(prompts).toHaveLength(1);
  expect((await desk.listHandoffs({})).handoffs).toEqual([]);

  expect((await app.ask("thanks", { sessionId })).turn).toMatchObject({ text: "model here" });
  expect(await lines(sessionId)).toEqual([
    ...["user: human", "model: One moment.", "handoff: ok", waiting, "user: order 7", joined("Ayşe")],
    ...["Ayşe: I will send a new pair.", "notice: Shipped", left("Ayşe"), "user: thanks", "model: model here"],
  ]);
  expect((await app.rpc.getItem({ sessionId, itemId })).item.content.value.operatorName).toBe("Ayşe");
  expect(prompts[1]).toMatch(/order 7.*a person on its staff.*Ayşe.*a new pair.*has left.*thanks/);

  const { events } = await readFeed(await adminOf(app, EventService));
  const handoffs = events.flatMap(({ kind }) => (kind.case === "handoff" ? kind.value.state : []));
  expect(handoffs).toEqual([HandoffState.WAITING, HandoffState.HELD, HandoffState.HANDED_BACK]);
  const { text: exported } = await app.sidecall.exportUser({ userId: "ann" });
  expect(exported).toContain('The operator "Ayşe":\n    I will send a new pair.');
  expect(await replay(await app.sidecall.exportSession(sessionId), agent)).toMatchObject({
    callsDiffer: false,
    textDiffers: false,
  });
  expect(JSON.stringify(await app.session(sessionId), (_, v) => (typeof v === "bigint" ? 0 : v))).not.toContain(
    held.holdId,
  );
});

test("no edit removes an operator's message, and none is taken during the handoff", async () => {
  const { app, desk, hold, lines } = await startDesk();
  const { sessionId } = await app.ask("hi");
  const held = await hold(sessionId);
  await desk.reply({ ...held, text: "Hello" });
  const edit = () => app.ask("edited", { sessionId, replacesItemId: 1 });
  for (const attempt of [edit, () => app.rpc.regenerate({ sessionId })]) {
    expect(await refusal(attempt())).toMatch(/^FailedPrecondition: earlier turns cannot be changed/);
  }
  await desk.handBack(held);
  await edit();
  expect(await lines(sessionId)).toEqual([
    joined("Ayşe"),
    "Ayşe: Hello",
    left("Ayşe"),
    "user: edited",
    "model: model here",
  ]);
});

test("a takeover stops the answer, keeps what was queued for the operator, and the model goes on if nobody replied", async () => {
  const model = manualModel();
  const { app, desk, hold, untilLast } = await startDesk({}, { model });
  const { sessionId } = await app.rpc.sendMessage({ text: "hi" });
  const request = await model.next();
  request.write(text("Well"));
  await untilLast(sessionId, ["model: Well"]);
  await app.rpc.sendMessage({ sessionId, text: "and this" });
  const held = await hold(sessionId);
  expect((await app.lines(sessionId)).slice(0, 3)).toEqual([
    "user: hi",
    "assistant: Well (interrupted)",
    "user: and this",
  ]);
  expect((await app.session(sessionId)).run.state).toBe(RunState.STOPPED);
  await desk.handBack(held);
  (await model.next()).write(text("Back"));
  await untilLast(sessionId, [left("Ayşe"), "model: Back"]);
});

test("the model's request leaves its other calls open, and a takeover cancels them", async () => {
  const { app, prompts, hold, lines, untilLast } = await startDesk();
  const approve = ({ sessionId, turn }) =>
    app.rpc.decideApproval({ sessionId, callId: turn.pendingCalls[0].callId, approved: true, wait: true });
  const [first, second] = [await app.ask("both"), await app.ask("both")];
  expect((await approve(first)).turn.state).toBe(RunState.STOPPED);
  await untilLast(first.sessionId, ["handoff: ok", "refund: ok", waiting]);
  await hold(second.sessionId);
  expect(await lines(second.sessionId)).toContain("refund: The conversation was handed to a person.");
  expect(await refusal(approve(second))).toMatch(/^AlreadyExists/);
  expect(prompts).toHaveLength(2);
});

test("a background call's end is stored during a handoff, and wakes nobody", async () => {
  const { open, opened } = gate();
  const slow = implement(backendTool("refund", { background: true, approval: false }), () => opened);
  const { app, desk, prompts, hold, untilLast } = await startDesk({}, { tools: [slow] });
  const { sessionId } = await app.ask("refund");
  const held = await hold(sessionId);
  open("done");
  await expect.poll(async () => (await app.session(sessionId)).items.at(-1).content.value.endedCall).toBeDefined();
  await desk.handBack(held);
  await untilLast(sessionId, [left("Ayşe")]);
  expect((await app.session(sessionId)).run.state).toBe(RunState.COMPLETED);
  expect(prompts).toHaveLength(2);
});

test("a takeover cancels a subagent that waits, whose own session cannot be taken over", async () => {
  const agents = {
    test: {
      model: scriptedModel([{ call: "billing", input: { message: "Refund." } }]),
      tools: [agentTool("billing", { description: "Ask." })],
    },
    billing: { model: scriptedModel([{ call: "refund" }]), tools: [refund] },
  };
  const { app, hold, lines } = await startDesk({ agents });
  const { sessionId } = await app.ask("help", { agent: "test" });
  const childIdOf = async () => (await app.session(sessionId)).items.find(({ child }) => child)?.child.sessionId;
  await expect.poll(childIdOf).toBeDefined();
  const childId = await childIdOf();
  expect(await refusal(hold(childId))).toMatch(/^InvalidArgument: .*take over its parent/);
  await hold(sessionId);
  const child = () => app.sidecall.as({ userId: "ann" }).getSession({ sessionId: childId });
  await expect.poll(child).toMatchObject({ session: { run: { state: RunState.STOPPED } } });
  expect(await lines(sessionId)).toContain("billing: The conversation was handed to a person.");
});

test("a user who waits in vain is told so after a restart, and the model answers what they wrote meanwhile", async () => {
  const { app, untilLast } = await startDesk();
  const { sessionId } = await app.rpc.requestHandoff({});
  await app.ask("anyone?", { sessionId });
  await app.restart();
  await app.skip(60_000);
  await untilLast(sessionId, [waiting, "user: anyone?", nobody, "model: model here"]);
  expect(await app.session(sessionId)).toMatchObject({
    title: "anyone?",
    handoff: { state: HandoffState.UNANSWERED, origin: HandoffOrigin.USER },
  });
});

test("the client asks for a person, stops waiting, and shows who speaks", async () => {
  const { app, desk, hold } = await startDesk();
  const overlay = app.overlay();
  overlay.connect();
  const state = () => overlay.getStore().getState();
  await overlay.requestHandoff();
  await expect.poll(() => state().handoff).toEqual({ status: "waiting" });
  await overlay.cancelHandoff();
  await expect.poll(() => state().items.at(-1).kind).toBe("handoff-cancelled");
  expect(state().handoff).toBeUndefined();
  await desk.reply({ ...(await hold(state().sessionId)), text: "Hello" });
  await overlay.cancelHandoff();
  await expect
    .poll(() => state().items.slice(-2))
    .toMatchObject([
      { kind: "operator-joined", operator: "Ayşe" },
      { role: "assistant", operator: "Ayşe", text: "Hello" },
    ]);
  expect(state().handoff).toEqual({ status: "held", operator: "Ayşe" });
});

test("only a user whose agent has the tool may ask, and a refusal stores nothing", async () => {
  const tools = ({ user }) => (user.userId === "ann" ? [handoffTool()] : [cartRead]);
  const { app, desk, lines } = await startDesk({}, { tools });
  expect(await refusal(app.as("bob").requestHandoff({}))).toMatch(
    /^FailedPrecondition: this agent has no handoff tool/,
  );
  expect((await app.as("bob").listSessions({})).sessions).toEqual([]);
  const { sessionId } = await app.rpc.requestHandoff({});
  await app.rpc.requestHandoff({ sessionId });
  expect(await lines(sessionId)).toEqual([waiting]);
  expect((await desk.listHandoffs({})).handoffs).toHaveLength(1);
  expect(() => handoffTool({ waitMs: Number.NaN })).toThrow("waitMs must be a number");
});

test("of many operators on two servers, one gets the conversation", async () => {
  const { app, agent, desk, lines } = await startDesk();
  const desks = [desk, await adminOf(await startApp(agent, { database: app.database }), HandoffService)];
  const { sessionId } = await app.ask("human");
  const bids = [0, 1, 2, 3, 4, 5].map((n) =>
    desks[n % 2].takeOver({ sessionId, operatorName: `op${n}`, holdId: `h${n}` }),
  );
  const answers = await Promise.all(bids.map(refusal));
  const winner = answers.indexOf("not refused");
  expect(answers.toSpliced(winner, 1)).toEqual(
    Array(5).fill(`FailedPrecondition: the operator "op${winner}" holds this session`),
  );
  const loser = { sessionId, holdId: `h${(winner + 1) % 6}` };
  expect(await refusal(desk.reply({ ...loser, text: "me too" }))).toMatch(/^FailedPrecondition: hold_id/);
  await desk.handBack(loser);
  expect((await lines(sessionId)).slice(-2)).toEqual([waiting, joined(`op${winner}`)]);
});

test("a hold lasts while it is renewed, and then the user who asked waits for the next operator", async () => {
  const { app, desk, hold, untilLast } = await startDesk({ clock: clockWithoutSweeps() });
  stopClock();
  const { sessionId } = await app.ask("human");
  const first = await hold(sessionId, "Ayşe", { holdSeconds: 30 });
  for (const renew of [() => desk.renewHold(first), () => desk.reply({ ...first, text: "Checking" })]) {
    await app.skip(29_000);
    await renew();
  }
  // No sweep has seen the lapse.
  skipTime(30_000);
  expect(await refusal(desk.renewHold(first))).toMatch(/^FailedPrecondition/);
  await hold(sessionId, "Bo", { holdSeconds: 30 });
  await app.skip(30_000);
  await app.skip(60_000);
  await untilLast(sessionId, ["Ayşe: Checking", left("Ayşe"), joined("Bo"), left("Bo"), waiting, nobody]);

  await hold(sessionId, "Cy", { holdSeconds: 30 });
  await app.ask("hello?", { sessionId });
  await app.skip(30_000);
  await untilLast(sessionId, [joined("Cy"), "user: hello?", left("Cy"), "model: model here"]);
});

test("each of an operator's requests may be repeated, however late", async () => {
  const { app, desk, hold, lines } = await startDesk();
  const { sessionId } = await app.ask("hi", { requestId: "1" });
  const take = () => hold(sessionId, "Ayşe", { holdId: "mine" });
  const [held] = await Promise.all([take(), take()]);
  const say = () => desk.reply({ ...held, text: "Hello", requestId: "1" });
  const said = await say();
  await Promise.all([desk.handBack(held), desk.handBack(held)]);
  expect(await say()).toEqual(said);
  expect(await refusal(take())).toMatch(/^FailedPrecondition/);
  expect((await lines(sessionId)).slice(2)).toEqual([joined("Ayşe"), "Ayşe: Hello", left("Ayşe")]);
});

test("an operator's input is checked, and passes the guards", async () => {
  let banned = "4242";
  const guards = [({ text }) => (text.includes(banned) ? { block: "No card numbers." } : undefined)];
  const { app, desk, hold } = await startDesk({ guards });
  const { sessionId } = await app.ask("hi");
  for (const fields of [{ operatorName: " " }, { operatorName: "a\nb" }, { holdId: "é" }, { holdSeconds: 86_401 }]) {
    expect(await refusal(hold(sessionId, "Ayşe", fields))).toMatch(/^InvalidArgument: (operator_name|hold_)/);
  }
  const held = await hold(sessionId);
  expect(await refusal(desk.reply({ ...held, text: "4242" }))).toBe("InvalidArgument: No card numbers.");
  expect(await refusal(desk.reply({ ...held, text: " " }))).toBe("InvalidArgument: text is required");
  expect(await refusal(desk.reply({ sessionId, text: "a" }))).toBe("InvalidArgument: hold_id is required");
  const sent = { ...held, text: "4111", requestId: "r" };
  const first = await desk.reply(sent);
  banned = "4111";
  expect(await desk.reply(sent)).toEqual(first);
});

test("the list is oldest first, in pages, live, and only of the token's tenant", async () => {
  const { app, desk } = await startDesk();
  stopClock();
  const ids = [];
  for (const user of ["ann", "bob@t", "cy"]) {
    ids.push((await app.as(user).requestHandoff({})).sessionId);
    skipTime(1);
  }
  const idsIn = ({ handoffs }) => handoffs.map(({ summary }) => summary.id);
  const page = await desk.listHandoffs({ pageSize: 2 });
  expect([idsIn(page), idsIn(await desk.listHandoffs({ pageToken: page.nextPageToken }))]).toEqual([
    ids.slice(0, 2),
    [ids[2]],
  ]);

  const tenants = await adminOf(app, HandoffService, "t");
  expect(await refusal(tenants.takeOver({ sessionId: ids[0], operatorName: "a" }))).toMatch(/^NotFound/);
  const before = await tenants.listHandoffs({});
  expect(idsIn(before)).toEqual([ids[1]]);
  const waits = app.clock.hold(25_000);
  const next = tenants.listHandoffs({ version: before.version });
  await expect.poll(waits.count).toBe(1);
  await app.rpc.cancelHandoff({ sessionId: ids[0] });
  await app.as("bob@t").deleteSession({ sessionId: ids[1] });
  expect(idsIn(await next)).toEqual([]);
});
