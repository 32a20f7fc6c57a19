import { writeFileSync } from "node:fs";
import { defineTool } from "sidecall";
import { RunState } from "sidecall/protocol";
import { implement, ToolError } from "sidecall/server";
import { replay, scriptedModel } from "sidecall/testing";
import { expect, test, vi } from "vitest";
import { z } from "zod";
import { backendTool, cartAdd, cartRead, list, question, startApp, temporaryDatabase } from "../session/app.js";
import { call, finish, manualModel, text } from "../session/models.js";

/** A model that keeps each prompt, so that a replay's can be compared with the recording's. */
function spyModel(script) {
  const prompts = [];
  const model = scriptedModel((turn) => {
    // Call ids follow from item ids, and a replay adds no item for a question or a replaced turn.
    prompts.push(JSON.stringify(turn.prompt).replace(/"sc\w{7}"/g, "ID"));
    return script(turn);
  });
  return { model, prompts };
}

const exported = (app, sessionId) => app.sidecall.exportSession(sessionId);
const answer = (app, { sessionId, turn }, outcome, more) =>
  app.rpc
    .submitToolResult({ sessionId, callId: turn.pendingCalls[0].callId, outcome, wait: true, ...more })
    .then((response) => ({ ...response, sessionId }));
const decide = (app, { sessionId, turn }, approved) =>
  app.rpc.decideApproval({ sessionId, callId: turn.pendingCalls[0].callId, approved, wait: true });

/** Calls the tool that the message names, and then says what came of it. */
const echo = ({ text, step, resultOf }) => {
  const [name, input = "{}"] = text.split(" ");
  return step ? `Got ${JSON.stringify(resultOf(name)?.value)}` : { call: name, input: JSON.parse(input) };
};

/** Replays with the very same agent, and checks that the model reads exactly what it read the first time. */
async function expectSamePrompts(app, sessionId, agent, prompts, kept = (all) => all) {
  const recorded = kept(prompts.splice(0));
  const result = await replay(await exported(app, sessionId), agent);
  expect(result.report).toMatch(/no difference\.$/);
  expect(prompts).toEqual(recorded);
  return result;
}

test("page, human and backend tools are answered from the recording, and none runs again", async () => {
  const pay = vi.fn(async (_input, { ask }) => ({ tip: (await ask("Tip?", z.object({ tip: z.number() }))).value.tip }));
  const broken = implement(backendTool("broken", { approval: false }), () => Promise.reject(new ToolError("No.")));
  const { model, prompts } = spyModel(echo);
  const agent = { model, tools: [cartAdd, question, implement(backendTool("pay"), pay), broken] };
  const app = await startApp(agent);
  const { sessionId } = await answer(app, await app.ask('cart.add {"sku":"a"}'), {
    case: "json",
    value: '{"count":1}',
  });
  await answer(app, await app.ask("ask", { sessionId }), { case: "denied", value: true });
  const asked = await decide(app, await app.ask("pay", { sessionId }), true);
  await answer(app, { ...asked, sessionId }, { case: "json", value: '{"tip":3}' });
  await decide(app, await app.ask("pay", { sessionId }), false);
  await app.skip(61_000);
  await app.ask("broken", { sessionId });

  const result = await expectSamePrompts(app, sessionId, agent, prompts);
  expect(result).toMatchObject({ callsDiffer: false, textDiffers: false, stopped: undefined });
  expect(result.report).toContain('  user: pay\n  call pay {} (asks for approval)\n  assistant: Got {"tip":3}');
  expect(pay).toHaveBeenCalledTimes(1);
  expect((await replay(await exported(app, sessionId), agent, { recordedModel: true })).report).toBe(result.report);
});

test("files, posts, widget actions, claims and each step's page reach the model as they did", async () => {
  const { model, prompts } = spyModel(({ text, step }) => {
    if (text === "list") return step ? "There." : { widget: list, props: { title: "Boots" } };
    return text === "read" && step === 0 ? { call: cartRead } : "Fine.";
  });
  const agent = { model, tools: [cartRead], widgets: [list], instructions: ({ user }) => JSON.stringify(user) };
  const app = await startApp(agent);
  const page = (path) => ({
    manifest: { tools: [cartRead], widgets: ["List"], context: [{ name: "path", valueJson: `"${path}"` }] },
  });
  const { sessionId } = await app.ask("list", page("/"));
  await app
    .as("ann#staff")
    .sendAction({ sessionId, widgetId: 2, name: "pick", payloadJson: '{"sku":"a"}', wait: true });
  const { attachment } = await app.rpc.uploadAttachment({ sessionId, name: "a.txt", data: Buffer.from("In the file") });
  const reading = await app.ask("read", { sessionId, attachmentIds: [attachment.id], ...page("/cart") });
  const backend = app.sidecall.as({ userId: "ann" });
  await backend.post({ sessionId, notice: "While it waits" });
  await answer(app, reading, { case: "text", value: "empty" }, page("/checkout"));
  await backend.post({ sessionId, text: "Shipped" });
  await backend.post({ sessionId, text: "Delivered", run: true, wait: true });

  expect(JSON.stringify(prompts)).toMatch(/staff.*In the file.*While it waits.*checkout.*Delivered/);
  await expectSamePrompts(app, sessionId, agent, prompts);
});

test("what an edit or a regeneration replaced stays in the export, and is not replayed", async () => {
  const { model, prompts } = spyModel(({ text }) => `About ${text}`);
  const app = await startApp({ model });
  const { sessionId } = await app.ask("first");
  await app.ask("mistake", { sessionId });
  await app.ask("second", { sessionId, replacesItemId: 3 });
  await app.rpc.regenerate({ sessionId, wait: true });

  expect(await exported(app, sessionId)).toContain("mistake");
  const { report } = await expectSamePrompts(app, sessionId, { model }, prompts, (all) => [all[0], all[3]]);
  expect(report).not.toContain("mistake");
});

test("a turn that was stopped, superseded or left waiting goes only as far as it did", async () => {
  const { model, prompts } = spyModel(echo);
  const slow = manualModel();
  let current = slow;
  const agent = { model: () => current, tools: [cartRead] };
  const app = await startApp(agent);
  const { sessionId } = await app.ask("slow", { wait: false });
  (await slow.next()).write(text("Half"));
  await app.untilLines(sessionId, ["user: slow", expect.stringContaining("Half")]);
  await app.rpc.stopRun({ sessionId });
  current = model;
  await app.ask("cart.read", { sessionId });
  await app.ask("cart.read", { sessionId });

  expect(JSON.stringify(prompts.at(-1))).toMatch(/Half.*Not run yet/);
  await expectSamePrompts(app, sessionId, agent, prompts);
});

test("messages that were queued together are answered together", async () => {
  const { model, prompts } = spyModel(() => "Fine.");
  const slow = manualModel();
  let current = slow;
  const app = await startApp({ model: () => current });
  const { sessionId } = await app.ask("one", { wait: false });
  const request = await slow.next();
  for (const text of ["two", "three"]) await app.ask(text, { sessionId, wait: false });
  current = model;
  request.end(text("Fine."), finish());
  await expect.poll(async () => (await app.session(sessionId)).run.state).toBe(RunState.COMPLETED);

  const { report } = await replay(await exported(app, sessionId), { model });
  expect(report).toContain(
    "Turn 2\n  user: two\n  user: three\n  assistant: Fine.\n\nReplayed 2 turns: no difference.",
  );
  expect(prompts.at(-1)).toEqual(prompts[0]);
});

async function recordAdding(tool = cartAdd) {
  const app = await startApp({ model: scriptedModel([{ call: tool, input: { sku: "a" } }, "Added."]), tools: [tool] });
  const asked = await app.ask("add");
  if (tool.approval === false) await answer(app, asked, { case: "json", value: '{"count":1}' });
  else await decide(app, asked, false);
  return exported(app, asked.sessionId);
}

const adding = (input, reply = "Added.") => scriptedModel([{ call: cartAdd, input }, reply]);

test.for([
  [
    "other text",
    { model: adding({ sku: "a" }, "Done.\n\u001b[2JBye") },
    false,
    "- assistant: Added.\n+ assistant: Done.\n+   \\u001b[2JBye\n\nReplayed 1 turn: the same calls, with other text.",
  ],
  [
    "a call left out",
    { model: scriptedModel(["Added."]) },
    true,
    '- call cart.add {"quantity":1,"sku":"a"}\n  assistant: Added.\n\nReplayed 1 turn: the calls differ.',
  ],
  [
    "another input",
    { model: adding({ sku: "b" }) },
    true,
    '+ call cart.add {"quantity":1,"sku":"b"}\n\nStopped in turn 1 of 1. This turn of the recording has no answer to that call of cart.add.',
  ],
  [
    "a call made twice",
    { model: scriptedModel(() => ({ call: cartAdd, input: { sku: "a" } })) },
    true,
    "has no answer to that call of cart.add.",
  ],
  [
    "a new need for approval",
    { model: adding({ sku: "a" }), tools: [{ ...cartAdd, approval: true }] },
    true,
    '+ call cart.add {"quantity":1,"sku":"a"} (asks for approval)\n  assistant: Added.',
  ],
  [
    "a stricter schema",
    { model: adding({ sku: "a" }), tools: [{ ...cartAdd, input: z.object({ sku: z.string().min(2) }) }] },
    true,
    '+ call cart.add {"sku":"a"} (refused) The input is invalid: sku:',
  ],
  [
    "a model that fails",
    { model: scriptedModel(() => Promise.reject(Object.assign(new Error("bad key"), { statusCode: 401 }))) },
    true,
    "Stopped in turn 1 of 1. The run failed: bad key",
  ],
])("the diff shows %s", async ([, agent, callsDiffer, shown]) => {
  const result = await replay(await recordAdding(), { tools: [cartAdd], ...agent });
  expect(result.report).toContain(shown);
  expect(result.callsDiffer).toBe(callsDiffer);
});

test("a call that was denied has no answer once it no longer asks", async () => {
  const agent = { model: adding({ sku: "a" }), tools: [cartAdd] };
  const { stopped } = await replay(await recordAdding({ ...cartAdd, approval: true }), agent);
  expect(stopped).toMatch(/^cart.add now runs without asking/);
});

test("a sensitive tool's payloads are exported only on request, and a replay stops without them", async () => {
  const vault = defineTool({ name: "vault", description: "Open.", mode: "backend", effect: "sensitive" });
  const open = implement(vault, async (_input, { widgets, addSource, ask }) => {
    const widget = widgets.start(list, { title: "SECRET title" });
    widget.append("rows", [{ sku: "SECRET row" }]);
    addSource({ title: "SECRET source" });
    await ask("SECRET question", z.object({ code: z.string().describe("SECRET schema") }));
    return "SECRET result";
  });
  const calls = [
    { call: vault, input: { pin: "SECRET pin" } },
    { call: "vault2", input: { pin: "SECRET slip" } },
  ];
  const agent = { model: scriptedModel([calls, "Opened."]), tools: [open], widgets: [list] };
  const app = await startApp(agent);
  const asked = await app.ask("open");
  const { sessionId } = asked;
  await answer(app, { ...(await decide(app, asked, true)), sessionId }, { case: "json", value: '{"code":"SECRET"}' });

  for (const wait of [0, 61_000]) {
    await app.skip(wait);
    expect(await exported(app, sessionId)).not.toContain("SECRET");
  }
  for (const recordedModel of [false, true]) {
    const { report, stopped } = await replay(await exported(app, sessionId), agent, { recordedModel });
    expect(stopped).toMatch(/^The payloads of vault are masked.*--unmasked/);
    expect(report).not.toContain("SECRET");
  }
  const whole = await app.sidecall.exportSession(sessionId, { unmasked: true });
  expect(whole).toContain("SECRET result");
  expect((await replay(whole, agent)).report).toMatch(/no difference\.$/);
});

test("a sensitive tool's reasons, and what the user does in its widgets, are masked too", async () => {
  const vault = backendTool("vault", { effect: "sensitive" });
  const open = implement(vault, (_input, { widgets }) => widgets.show(list, { title: "Accounts" }));
  const model = scriptedModel(({ text, step }) => (text && step === 0 ? { call: vault } : "Fine."));
  const app = await startApp({ model, tools: [open], widgets: [list] });
  const asked = await app.ask("open");
  const { sessionId } = asked;
  await decide(app, asked, true);
  await app.rpc.sendAction({ sessionId, widgetId: 3, name: "pick", payloadJson: '{"sku":"SECRET"}', wait: true });
  const [{ callId }] = (await app.ask("open", { sessionId })).turn.pendingCalls;
  await app.rpc.decideApproval({ sessionId, callId, approved: false, reason: "The pin is SECRET", wait: true });

  expect((await app.sidecall.exportSession(sessionId, { unmasked: true })).match(/SECRET/g)).toHaveLength(3);
  expect(await exported(app, sessionId)).not.toContain("SECRET");
});

test.for(["denied", "waiting"])("a masked call that was %s is not taken to be the same as any other", async (how) => {
  const tool = { ...cartAdd, effect: "sensitive", approval: true };
  const app = await startApp({ model: adding({ sku: "a" }), tools: [tool] });
  const asked = await app.ask("add");
  if (how === "denied") await decide(app, asked, false);
  const { stopped } = await replay(await exported(app, asked.sessionId), {
    model: adding({ sku: "b" }),
    tools: [tool],
  });
  expect(stopped).toMatch(/^The payloads of cart.add are masked/);
});

test("the recorded model repeats what it wrote, and not what a schema made of that", async () => {
  const withInput = (shape) => ({ ...cartAdd, input: z.object({ sku: z.string(), ...shape }) });
  const again = async (text, tool) =>
    (await replay(text, { model: scriptedModel([]), tools: [tool] }, { recordedModel: true })).report;

  const hasNoDefault = withInput({ quantity: z.number() });
  expect(await again(await recordAdding(), hasNoDefault)).toContain('+ call cart.add {"sku":"a"} (refused)');
  const transforms = withInput({ sku: z.string().transform((sku) => `shop/${sku}`) });
  expect(await again(await recordAdding(transforms), transforms)).toMatch(/no difference\.$/);
});

test("the recorded model repeats a whole call whose stream was only a part", async () => {
  const agent = { model: manualModel(), tools: [cartAdd] };
  const app = await startApp(agent);
  const asking = app.ask("add");
  (await agent.model.next()).end(
    { type: "tool-input-start", id: "id", toolName: "cart_add" },
    { type: "tool-input-delta", id: "id", delta: '{"sku":' },
    call("cart_add", '{"sku":"a"}'),
    finish("tool-calls"),
  );
  const { report } = await replay(await exported(app, (await asking).sessionId), agent, { recordedModel: true });
  expect(report).toMatch(/"sku":"a".*no difference\.$/s);
});

test("an export keeps each step's tokens, and neither it nor a complaint about it can steer a terminal", async () => {
  const model = manualModel();
  const app = await startApp({ model });
  const asking = app.ask("é\u009b2J\u202e");
  const usage = { inputTokens: { total: 9, cacheRead: 5 }, outputTokens: { total: 2 } };
  (await model.next()).end(text("Fine."), { ...finish(), usage });
  const whole = await exported(app, (await asking).sessionId);
  expect(whole).toMatch(/"step":.*"usage":{"inputTokens":9,"outputTokens":2,"cachedInputTokens":5},"setupHash"/);
  expect(whole).toContain('"text":"é\\u009b2J\\u202e"');
  await expect(replay('{"header":\u001b[2J}', { model })).rejects.toThrow(/^Line 1 \P{Cc}+$/u);
});

test("a file is read as Windows saves it, and one in an unknown encoding is refused", async () => {
  const agent = { model: scriptedModel(["Café."]) };
  const app = await startApp(agent);
  const saved = (await exported(app, (await app.ask("hi")).sessionId)).replaceAll("\n", "\r\n\r\n");
  const file = `${temporaryDatabase()}.jsonl`;
  for (const encoding of ["utf8", "utf16le"] as const) {
    writeFileSync(file, `\ufeff${saved}`, encoding);
    expect((await replay(file, agent)).report).toMatch(/no difference\.$/);
  }
  writeFileSync(file, saved, "latin1");
  await expect(replay(file, agent)).rejects.toThrow(`${file} is not text in UTF-8`);
});

test("an export holds no claim or lease, and one that is missing, cut or foreign is refused", async () => {
  const agent = { model: adding({ sku: "a" }), tools: [cartAdd] };
  const app = await startApp(agent);
  const { sessionId, turn } = await app.ask("add");
  await app.rpc.claimToolCall({ sessionId, callId: turn.pendingCalls[0].callId, claimId: "CLAIM" });
  const whole = await exported(app, sessionId);
  expect(whole).not.toContain("CLAIM");

  await expect(replay(whole.replace(/[^\n]*\n$/, ""), agent)).rejects.toThrow(/not whole: it has \d+ of its \d+/);
  await expect(replay(whole.slice(0, -9), agent)).rejects.toThrow(/^Line \d+ is not a line of an exported session/);
  await expect(replay('{"name":"sidecall"}', agent)).rejects.toThrow("This is not an exported session");
  await app.rpc.deleteSession({ sessionId });
  await expect(exported(app, sessionId)).rejects.toThrow("There is no session");
});
