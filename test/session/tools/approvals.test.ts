import { defineTool } from "sidecall";
import { Decider, GrantScope } from "sidecall/protocol";
import { agentTool, createSidecall, implement } from "sidecall/server";
import { replay, scriptedModel } from "sidecall/testing";
import { expect, test } from "vitest";
import { z } from "zod";
import { backendTool, refusal, startApp } from "../app.js";
import { recordingModel, resultsIn } from "../models.js";

const refund = backendTool("refund", {
  input: z.object({
    ticketId: z.number(),
    amount: z.number().positive().max(100).meta({ title: "Amount", description: "In euros" }),
    note: z.string().trim().optional(),
  }),
  summary: ({ amount }) => `Refund €${amount}`,
  editable: ["amount", "note"],
});
const tag = backendTool("tag", {
  input: z.object({ tag: z.string() }),
  editable: ["tag"],
  remember: ({ tag }) => tag !== "legal" && tag,
});
const close = backendTool("close", { title: "Close ticket", remember: true });

/** A message is a tool's name and its input. */
const script = ({ text, step }) => {
  const [, call, input] = /(\S+) ?(.*)/.exec(text);
  return step ? "Done" : { call, input: JSON.parse(input || "{}") };
};

async function start(contracts = [refund, tag, close], options = {}) {
  const ran = [];
  const tools = contracts.map((tool) => implement(tool, (input) => void ran.push(input)));
  const agent = { model: recordingModel(script), tools };
  const app = await startApp(agent, { agents: { test: agent, other: agent }, ...options });
  /** Sends a message, and gives the call that waits, if one does. */
  async function ask(text, { as = "ann", ...fields } = {}) {
    const rpc = app.as(as);
    const { sessionId, turn } = await rpc.sendMessage({ agent: "test", text, wait: true, ...fields });
    const [pending] = turn.pendingCalls;
    const decide = (more) =>
      rpc.decideApproval({ sessionId, callId: pending.callId, approved: true, wait: true, ...more });
    return { sessionId, pending, decide, asks: pending !== undefined };
  }
  const lastCall = async (sessionId) =>
    (await app.session(sessionId)).items.findLast(({ content }) => content.case === "toolCall").content.value;
  return { app, agent, ran, ask, lastCall };
}

const forty = 'refund {"ticketId":1,"amount":40,"note":"late"}';

test("an edit is what runs, is recorded beside the model's input, is told to the model, and replays", async () => {
  const { app, agent, ran, ask, lastCall } = await start();
  const { sessionId, pending, decide } = await ask(forty);
  expect(pending).toMatchObject({
    summary: "Refund €40",
    terms: { editable: ["amount", "note"], rememberable: false },
  });
  expect(JSON.parse(pending.terms.inputSchemaJson).properties.amount).toMatchObject({ title: "Amount" });
  await app.restart();
  await decide({ inputJson: '{"ticketId":1,"amount":25,"note":null}' });

  expect(ran).toEqual([{ ticketId: 1, amount: 25 }]);
  expect(await lastCall(sessionId)).toMatchObject({
    summary: "Refund €25",
    inputJson: '{"ticketId":1,"amount":25}',
    approval: { decider: Decider.USER, proposedInputJson: pending.inputJson },
  });
  const [, told] = agent.model.requests;
  expect(told.prompt.find(({ role }) => role === "assistant").content[0].input.amount).toBe(40);
  expect(resultsIn(told)[0]).toMatch(/^The user changed the input.*\{"amount":25,"note":null\}\n\nDone/);

  expect((await replay(await app.sidecall.exportSession(sessionId), agent)).report).toMatch(/no difference\.$/);
  expect(resultsIn(agent.model.requests.at(-1))).toEqual(resultsIn(told));
  expect((await app.sidecall.exportUser({ userId: "ann" })).text).toContain(`it was edited: ${pending.inputJson}`);
});

test("an edit that is not allowed is refused by name, and the call still waits", async () => {
  const guard = ({ kind, json }) => {
    if (kind !== "tool-input") return;
    return json.amount === 13 ? { block: "Unlucky." } : { json: { ...json, note: json.note?.replace("secret", "•") } };
  };
  const { ran, ask, lastCall } = await start(undefined, { guards: [guard] });
  const { sessionId, decide } = await ask(forty);
  for (const [fields, why] of [
    [{ inputJson: '{"ticketId":2}' }, /"ticketId", which is not editable. Only amount, note/],
    [{ inputJson: '{"__proto__":{"amount":1}}' }, /"__proto__", which is not editable/],
    [{ inputJson: '{"amount":101}' }, /invalid: amount: Too big/],
    [{ inputJson: '{"amount":null}' }, /invalid: amount/],
    [{ inputJson: '{"amount":13}' }, /Unlucky/],
    [{ inputJson: "[]" }, /must be a JSON object/],
    [{ inputJson: "{" }, /is not JSON/],
    [{ inputJson: JSON.stringify({ note: "x".repeat(300_000) }) }, /over the limit/],
    [{ inputJson: '{"amount":1}', approved: false }, /only with an approval/],
    [{ remember: GrantScope.USER }, /remember is not allowed/],
  ]) {
    expect(await refusal(decide(fields))).toMatch(new RegExp(`^InvalidArgument: .*${why.source}`));
  }
  expect(ran).toEqual([]);
  await decide({ inputJson: '{"note":" a secret "}' });
  expect(ran).toEqual([{ ticketId: 1, amount: 40, note: "a •" }]);
  expect(await refusal(decide({ inputJson: '{"amount":1}' }))).toMatch(/^AlreadyExists/);

  const same = await ask(forty, { sessionId });
  await same.decide({ inputJson: '{"note":"late "}' });
  expect((await lastCall(sessionId)).approval.proposedInputJson).toBe("");
});

test("a schema that transforms values is not applied twice by an edit", async () => {
  const input = z.object({ cents: z.number().transform((euros) => euros * 100), note: z.string() });
  const { ran, ask } = await start([backendTool("pay", { input, editable: ["cents", "note"] })]);
  const { decide } = await ask('pay {"cents":4,"note":"a"}');
  for (const inputJson of ['{"cents":300}', '{"note":"b"}']) {
    expect(await refusal(decide({ inputJson }))).toMatch(/cannot be edited/);
  }
  await decide();
  expect(ran).toEqual([{ cents: 400, note: "a" }]);
});

test("a page's handler gets the edited input, and the store has both inputs", async () => {
  const onPage = defineTool({ ...refund, mode: "frontend" });
  const model = scriptedModel([{ call: onPage, input: { ticketId: 1, amount: 40 } }, "Done"]);
  const overlay = (await startApp({ model, tools: [onPage] })).overlay();
  overlay.tools.register(onPage, ({ amount }) => amount);
  await overlay.send("go");
  const { callId } = (await overlay.whenIdle()).items[1];
  await expect(overlay.approve(callId, { input: { amount: -1 } })).rejects.toThrow(/amount/);
  await expect(overlay.approve(callId, { remember: "always" })).rejects.toThrow(/remember/);
  await overlay.approve(callId, { input: { amount: 25 } });
  expect((await overlay.whenIdle()).items[1]).toMatchObject({
    summary: "Refund €25",
    result: 25,
    proposedInput: { amount: 40 },
    decidedBy: "user",
  });
});

test("a denial records its reason and who gave it, and a sensitive call's words are masked", async () => {
  const { app, agent, ask, lastCall } = await start([{ ...refund, effect: "sensitive" }]);
  const { sessionId, pending } = await ask(forty);
  const denial = { sessionId, callId: pending.callId, approved: false, reason: "Offer a voucher", wait: true };
  await app.sidecall.as({ userId: "ann" }).decideApproval(denial);
  expect((await lastCall(sessionId)).approval).toMatchObject({ decider: Decider.BACKEND, reason: "Offer a voucher" });
  expect(resultsIn(agent.model.requests[1])).toEqual(["Denied, so it was not done. Offer a voucher"]);

  const edited = await ask(forty, { sessionId });
  await edited.decide({ inputJson: '{"note":"changed"}' });
  const lines = (await app.sidecall.exportSession(sessionId)).split("\n").filter((line) => line.includes("toolCall"));
  expect(lines.join()).toContain("DECIDER_BACKEND");
  expect(lines.join()).not.toMatch(/voucher|€40|late|changed/);
});

test("a summary stays one short line, and one that throws keeps the call from running", async () => {
  const summary = ({ text }) => `Say ${text.trim()}`;
  const { app, ask } = await start([backendTool("say", { input: { type: "object" }, summary })]);
  expect((await ask('say {"text":"a\\n\\u202eb"}')).pending.summary).toBe("Say a b");
  expect((await ask(`say {"text":"${"x".repeat(999)}"}`)).pending.summary).toMatch(/^Say x{296}…$/);
  expect((await app.lines((await ask("say")).sessionId))[1]).toBe("say failed");
});

test("a session's grant covers that session and that tool, until it is taken back", async () => {
  const { app, agent, ask, lastCall } = await start();
  const { sessionId, decide } = await ask("close");
  await decide({ remember: GrantScope.SESSION });
  await app.restart();
  expect((await ask("close", { sessionId })).asks).toBe(false);
  const { grants } = await app.rpc.listGrants({ sessionId });
  expect(grants).toMatchObject([{ tool: "close", title: "Close ticket", scope: GrantScope.SESSION }]);
  const grantId = grants[0].id;
  expect((await lastCall(sessionId)).approval).toMatchObject({ approved: true, decider: Decider.GRANT, grantId });
  expect((await replay(await app.sidecall.exportSession(sessionId), agent)).report).toMatch(/no difference\.$/);
  expect((await ask("close")).asks).toBe(true);
  expect((await ask('tag {"tag":"a"}', { sessionId })).asks).toBe(true);

  expect(await refusal(app.rpc.revokeGrant({ grantId }))).toMatch(/session_id is required/);
  await app.rpc.revokeGrant({ sessionId, grantId });
  expect((await ask("close", { sessionId })).asks).toBe(true);
});

test("a user's grant is for one user, tenant, agent, tool and cover, and only that user takes it back", async () => {
  const { app, ask } = await start();
  const urgent = 'tag {"tag":"urgent"}';
  await (await ask('tag {"tag":"later"}')).decide({ remember: GrantScope.USER, inputJson: '{"tag":"urgent"}' });
  await app.restart();
  expect((await ask(urgent)).asks).toBe(false);
  for (const [text, fields] of [
    ['tag {"tag":"later"}'],
    ["close"],
    [urgent, { as: "bob" }],
    [urgent, { as: "ann@other" }],
    [urgent, { agent: "other" }],
  ]) {
    expect((await ask(text, fields)).asks, text).toBe(true);
  }
  const legal = await ask('tag {"tag":"legal"}');
  expect(await refusal(legal.decide({ remember: GrantScope.USER }))).toMatch(/remember is not allowed/);

  const overlay = app.overlay({ agent: "test" });
  const [grant] = await overlay.listGrants();
  expect(grant).toMatchObject({ title: "Tag", covers: "urgent", scope: "user" });
  expect((await app.as("bob").listGrants({})).grants).toEqual([]);
  expect((await app.rpc.listGrants({ agent: "other" })).grants).toEqual([]);
  await app.as("bob").revokeGrant({ grantId: grant.id });
  expect((await ask(urgent)).asks).toBe(false);
  await overlay.revokeGrant(grant.id);
  expect((await ask(urgent)).asks).toBe(true);
});

test("no grant covers a run that no person began, or a tool that has since become sensitive", async () => {
  const { app, agent, ask } = await start();
  const { sessionId, decide } = await ask("close");
  await decide({ remember: GrantScope.USER });
  agent.model = scriptedModel(({ prompt }) => (prompt.at(-1).role === "tool" ? "Done" : { call: "close" }));
  const { turn } = await app.sidecall.as({ userId: "ann" }).post({ sessionId, notice: "Due", run: true, wait: true });
  expect(turn.pendingCalls).toHaveLength(1);
  expect((await app.rpc.regenerate({ sessionId, wait: true })).turn.pendingCalls).toHaveLength(1);
  expect((await ask("close", { sessionId })).asks).toBe(false);

  agent.tools = [implement({ ...close, remember: undefined, effect: "sensitive" }, () => {})];
  expect((await ask("close")).asks).toBe(true);
});

test("a subagent's call neither uses a grant nor offers one", async () => {
  const { app, agent, ask } = await start();
  await (await ask("close", { agent: "other" })).decide({ remember: GrantScope.USER });
  const test = { ...agent, tools: [agentTool("other", { description: "Helps." })] };
  await app.restart({ agents: { test, other: agent } });
  const { pending, decide } = await ask('other {"message":"close"}');
  expect(pending).toMatchObject({ name: "close", terms: { rememberable: false } });
  expect(await refusal(decide({ remember: GrantScope.SESSION }))).toMatch(/remember is not allowed/);
});

test("a turn's grant is shared by its tools, and ends at the next message", async () => {
  const [click, fill] = ["click", "fill"].map((name) => ({ ...backendTool(name), turnGrant: "page" }));
  const { agent, ran, ask } = await start([click, fill]);
  agent.model = scriptedModel(({ step }) => [{ call: click }, { call: fill }, "Done"][step]);
  const { sessionId, decide } = await ask("go");
  expect(await refusal(decide({ remember: GrantScope.USER }))).toMatch(/remember is not allowed/);
  await decide({ remember: GrantScope.TURN });
  expect(ran).toHaveLength(2);
  expect((await ask("again", { sessionId })).asks).toBe(true);
});

test("exportUser lists a user's grants, and deleteUser removes them", async () => {
  const { app, ask } = await start();
  await (await ask('tag {"tag":"urgent"}')).decide({ remember: GrantScope.USER });
  await (await ask("close")).decide({ remember: GrantScope.SESSION });
  await (await ask("close", { as: "bob" })).decide({ remember: GrantScope.USER });
  const { text } = await app.sidecall.exportUser({ userId: "ann" });
  expect(text).toMatch(/allowed the tool "tag" without asking, in all conversations with "test":\s+Only for: urgent/);
  expect(text).toContain('allowed the tool "close" without asking, in this conversation');
  await app.sidecall.deleteUser({ userId: "ann" });
  expect((await app.rpc.listGrants({})).grants).toEqual([]);
  expect((await app.as("bob").listGrants({})).grants).toHaveLength(1);
});

test("a session can hold 100 grants, and retention takes a user's with their last session", async () => {
  const { app, agent, ask } = await start(undefined, { retentionDays: 1 });
  await (await ask("close")).decide({ remember: GrantScope.USER });
  const calls = Array.from({ length: 101 }, (_, index) => ({ call: tag, input: { tag: `${index}` } }));
  agent.model = scriptedModel([calls, "Done"]);
  const { sessionId, turn } = await app.ask("go", { agent: "test" });
  const answers = turn.pendingCalls.map(({ callId }) =>
    refusal(
      app.sidecall
        .as({ userId: "ann" })
        .decideApproval({ sessionId, callId, approved: true, remember: GrantScope.SESSION }),
    ),
  );
  expect((await Promise.all(answers)).filter((each) => each !== "not refused")).toEqual([
    expect.stringMatching(/limit of 100 grants/),
  ]);
  await app.rpc.stopRun({ sessionId });
  await app.skip(2 * 86_400_000);
  await expect.poll(async () => (await app.rpc.listGrants({})).grants).toEqual([]);
});

test.each([
  [{ editable: ["colour"] }, /`editable` names "colour"/],
  [{ effect: "sensitive", remember: true }, /a sensitive tool always asks/],
  [{ summary: "Refund" }, /`summary` must be a function/],
])("a contract that contradicts itself fails at start-up (%#)", (change, problem) => {
  const agent = { model: scriptedModel([]), tools: [implement({ ...refund, ...change }, () => {})] };
  expect(() => createSidecall({ agents: { agent }, authenticate: () => null, database: ":memory:" })).toThrow(problem);
});
