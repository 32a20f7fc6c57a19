import { defineTool } from "sidecall";
import { defineAgent, implement } from "sidecall/server";
import { scriptedModel } from "sidecall/testing";
import { expect, test, vi } from "vitest";
import { z } from "zod";
import { backendTool, cartAdd, gate, question } from "../session/app.js";
import { recordingModel, resultsIn } from "../session/models.js";
import { startAgUi, user } from "./front-end.js";

const cartClear = defineTool({ name: "cart.clear", description: "Empty the cart." });
const add = { call: cartAdd, input: { sku: "a" } };
const added = 'call: cart.add {"sku":"a","quantity":1}';

/** The model makes these calls, and then says what it read of them. */
async function start(calls, agent = {}) {
  const model = scriptedModel((turn) => (turn.step === 0 ? calls : resultsIn(turn).join(" | ")));
  const tools = [...new Set(calls.map(({ call }) => call))];
  const app = await startAgUi(defineAgent({ model, tools, ...agent }));
  return { app, front: app.frontEnd({ tools: tools.filter(({ mode }) => mode !== "backend") }) };
}

test("a page tool ends the run as pending, and its result goes on with it", async () => {
  const { app, front } = await start([add]);
  const { outcome } = await front.say("Add");
  expect(outcome).toEqual({ type: "success", pendingToolCallIds: [front.agent.messages[1].toolCalls[0].id] });
  expect((await front.answer('{"count":1}')).outcome).toEqual({ type: "success" });
  expect(front.types()).not.toContain("MESSAGES_SNAPSHOT");
  expect(front.lines()).toEqual(["user: Add", added, 'tool: {"count":1}', 'assistant: {"count":1}']);
  expect(await app.log()).toEqual(["user: Add", "cart.add succeeded", 'assistant: {"count":1}']);
});

test.for([
  ["an error", cartAdd.output, { content: "", error: "No stock" }, /failed.*No stock/is],
  ["a result that breaks the schema", cartAdd.output, "Error: boom", /ran, but its result was refused.*Error: boom/],
  ["a string that looks like JSON", z.string(), "42", /^assistant: 42$/],
  ["nothing", undefined, "", /^assistant: (?!.*(fail|refused))/],
])("the model reads %s", async ([, output, result, expected]) => {
  const { front } = await start([{ ...add, call: { ...cartAdd, output } }]);
  await front.say("Add");
  await front.answer(result);
  expect(front.lines().at(-1)).toMatch(expected);
});

test("a page tool is given out once, however often it is asked for", async () => {
  const { app, front } = await start([add]);
  const message = user("Add");
  const tabs = [1, 2, 3].map(() => app.frontEnd({ tools: [cartAdd], initialMessages: [message] }));
  const runs = tabs.map((tab) => tab.run().then(() => tab));
  const winner = await Promise.race(runs);
  expect((await winner.run()).outcome).toEqual({ type: "success" });
  const reading = front.run();
  await front.untilLines(["user: Add"]);

  await app.skip(61_000);
  await Promise.all([...runs, reading]);
  const given = [...tabs, front].filter((tab) => tab.types().includes("TOOL_CALL_START"));
  expect(given).toEqual([]);
  expect(winner.lines()).toEqual(["user: Add", added]);
  expect((await app.log())[1]).toBe("cart.add outcome_unknown");
});

test("a front end that lacks a page tool leaves its call for one that has it", async () => {
  const { app, front } = await start([add]);
  await app.ask("Add", { sessionKey: "thread" });
  const reader = app.frontEnd();
  expect((await reader.run()).outcome).toEqual({ type: "success" });
  expect(reader.lines()).toEqual(["user: Add"]);
  await front.run();
  await front.answer('{"count":1}');
  expect((await app.log())[1]).toBe("cart.add succeeded");
});

test("a human call is still pending when the front end runs again without an answer", async () => {
  const { app, front } = await start([{ call: question }]);
  const { outcome } = await front.say("Go");
  expect((await front.run()).outcome).toEqual(outcome);
  await front.answer("Yes");
  expect((await app.log())[1]).toBe("ask succeeded");
});

test("a new message in place of a result does not wait for the claim", async () => {
  const { app, front } = await start([add]);
  await front.say("Add");
  await front.say("Again");
  expect(await app.log()).toEqual(["user: Add", "cart.add outcome_unknown", "user: Again", "cart.add executing"]);
  expect(front.agent.messages[2]).toMatchObject({ role: "tool", metadata: { state: "outcome_unknown" } });
});

function refund() {
  const run = vi.fn(() => "secret");
  return { run, call: implement(backendTool("refund", { title: "Refund" }), run) };
}

test("an approval is an interrupt, and its resume is safe to send again", async () => {
  const { run, call } = refund();
  const { app, front } = await start([{ call }]);
  const [interrupt] = (await front.say("Go")).outcome.interrupts;
  const toolCallId = front.agent.messages[1].toolCalls[0].id;
  expect(interrupt).toMatchObject({ reason: "tool_call", toolCallId, message: "Allow Refund with {}?" });
  expect(run).not.toHaveBeenCalled();

  await front.resume({ approved: true });
  expect(front.types()).not.toContain("TOOL_CALL_START");
  await front.run({ resume: [{ interruptId: interrupt.id, status: "resolved", payload: { approved: true } }] });
  expect(run).toHaveBeenCalledOnce();
  // The result is the model's alone, unless the tool says that it may be shown.
  expect(front.lines()).toEqual(["user: Go", "call: refund {}", "tool: ", expect.stringContaining("secret")]);
  expect((await app.log())[1]).toBe("refund succeeded");
});

test.for([
  [{ approved: false, reason: "Too much" }, "tool: Too much"],
  [undefined, "tool: The user said no."],
])("%o denies it", async ([payload, line]) => {
  const { run, call } = refund();
  const { front } = await start([{ call }]);
  const [{ toolCallId }] = (await front.say("Go")).outcome.interrupts;
  // As CopilotKit does.
  front.agent.addMessage({ id: "decision", role: "tool", toolCallId, content: "No" });
  await front.resume(payload);
  expect(front.lines().slice(1, -1)).toEqual(["call: refund {}", line]);
  expect(run).not.toHaveBeenCalled();
});

test("a message that comes with an approval waits for the tool", async () => {
  const { open, opened } = gate();
  const call = implement(backendTool("refund"), () => opened);
  const model = scriptedModel(({ text }) => (text === "Go" ? { call } : "Welcome."));
  const { app, front } = await start([{ call }], { model });
  await front.say("Go");
  front.agent.addMessage(user("Thanks"));
  const running = front.resume({ approved: true });
  await expect.poll(() => app.log()).toEqual(["user: Go", "refund executing", "user: Thanks (queued)"]);
  open();
  await running;
  expect(await app.log()).toEqual(["user: Go", "refund succeeded", "user: Thanks", "assistant: Welcome."]);
  expect(front.lines()).toEqual(["user: Go", "call: refund {}", "tool: ", "user: Thanks", "assistant: Welcome."]);
});

test("an interrupt has the call's summary, and takes an edit and a grant where the tool allows them", async () => {
  const input = z.object({ id: z.number(), sum: z.number() });
  const tool = backendTool("pay", { input, summary: ({ sum }) => `Pay ${sum}`, editable: ["sum"], remember: true });
  const { front } = await start([{ call: implement(tool, ({ sum }) => sum), input: { id: 1, sum: 40 } }]);
  const [{ message, responseSchema }] = (await front.say("Go")).outcome.interrupts;
  expect(message).toBe("Pay 40");
  expect(Object.keys(responseSchema.properties)).toEqual(["approved", "reason", "editedArgs", "remember"]);
  expect((await front.resume({ approved: true, editedArgs: { sum: 25 } })).message).toMatch(
    /"id", which is not editable/,
  );
  await front.resume({ approved: true, editedArgs: { id: 1, sum: 25 }, remember: "session" });
  expect(front.lines().at(-1)).toMatch(/\{"sum":25\}\s+25$/);
  expect((await front.say("Again")).outcome).toEqual({ type: "success" });
});

test("a bad resume is a RUN_ERROR that approves nothing, and can be put right", async () => {
  const { run, call } = refund();
  const { app, front } = await start([{ call }]);
  await front.say("Go");
  for (const payload of [{}, "yes", { approved: "true" }, { approved: true, editedArgs: {} }]) {
    expect(await front.resume(payload)).toMatchObject({ type: "RUN_ERROR", code: "invalid_argument" });
  }
  const resume = [
    { interruptId: front.agent.pendingInterrupts[0].id, status: "resolved", payload: { approved: true } },
  ];
  expect((await app.frontEnd({ token: "bob" }).run({ resume })).type).toBe("RUN_ERROR");
  expect((await app.frontEnd().run({ resume: [{ ...resume[0], interruptId: "x" }] })).type).toBe("RUN_ERROR");
  expect(run).not.toHaveBeenCalled();
  await front.resume({ approved: true });
  expect(run).toHaveBeenCalledOnce();
});

test.for([true, false])("a page tool reaches the front end only once approved: %s", async (approved) => {
  const { front } = await start([{ call: cartClear }]);
  const [interrupt] = (await front.say("Go")).outcome.interrupts;
  expect(interrupt).toMatchObject({ reason: "confirmation", metadata: { name: "cart.clear", input: {} } });
  expect(front.types()).toEqual(["RUN_STARTED", "RUN_FINISHED"]);
  await front.resume({ approved });
  expect(front.lines()).toEqual(["user: Go", approved ? "call: cart.clear {}" : expect.stringContaining("said no")]);
});

test("a tool message stands for neither an approval nor a backend tool's result", async () => {
  const { app, front } = await start([{ call: cartClear }, { call: refund().call }]);
  const { interrupts } = (await front.say("Go")).outcome;
  const results = interrupts.map(({ id }) => ({ id: `for ${id}`, role: "tool", toolCallId: id, content: "Done" }));
  const { outcome } = await app.frontEnd({ initialMessages: results }).run();
  expect(outcome.interrupts).toEqual(interrupts);
  expect(await app.log()).toEqual(["user: Go", "cart.clear awaiting_approval", "refund awaiting_approval"]);
});

test("calls of mixed kinds are handed over a kind at a time", async () => {
  const { app, front } = await start([{ call: question }, { call: refund().call }, { call: cartClear }, add, add]);
  expect((await front.say("Go")).outcome.pendingToolCallIds).toHaveLength(2);
  expect((await front.answer('{"count":1}', '{"count":2}')).outcome.interrupts).toHaveLength(2);
  await front.resume({ approved: true }, { approved: true });
  expect(front.lines().at(-1)).toBe("call: cart.clear {}");
  await front.answer("Cleared");
  expect(front.lines().at(-1)).toBe("call: ask {}");
  await app.skip(3_600_000);
  await front.answer("Yes");
  expect(front.lines().at(-1)).toMatch(/^assistant: Yes \| .*secret.* \| Cleared \| {"count":1} \| {"count":2}$/);
});

test.for([
  [{ size: 42 }, '{"status":"answered","value":{"size":42}}'],
  [undefined, '{"status":"cancelled"}'],
])("a backend tool's question is an interrupt with its schema: %o", async ([payload, answer]) => {
  const call = implement(backendTool("fit", { approval: false }), (_, { ask }) =>
    ask("Which size?", z.object({ size: z.number() })),
  );
  const { front } = await start([{ call }]);
  expect((await front.say("Go")).outcome.interrupts).toMatchObject([
    { reason: "input_required", message: "Which size?", responseSchema: { required: ["size"] } },
  ]);
  expect(await front.resume({ size: "big" })).toMatchObject({ message: expect.stringContaining("size") });
  await front.resume(payload);
  expect(front.lines()).toEqual(["user: Go", "call: fit {}", "tool: ", `assistant: ${answer}`]);
});

test("an agent with pageTools takes a front end's own tools, which ask unless they say not to", async () => {
  const tools = [
    { name: "quiet", description: "Quiet.", metadata: { approval: false } },
    { name: "loud", description: "Loud.", parameters: { type: "object", properties: {} } },
  ];
  const { front } = await start([{ call: tools[0] }, { call: tools[1] }], { tools: [], pageTools: true });
  await front.say("Go");
  expect(front.lines()).toEqual(["user: Go", "call: quiet {}"]);
  expect((await front.answer("")).outcome.interrupts).toMatchObject([{ metadata: { name: "loud" } }]);
});

test("a front end's tool may have references in its schema, as Zod writes for a recursive type", async () => {
  const node = z.object({
    label: z.string(),
    get children() {
      return z.array(node).optional();
    },
  });
  const parameters = z.toJSONSchema(z.object({ tree: node }));
  expect(JSON.stringify(parameters)).toContain("$ref");
  const tools = [{ name: "draw", description: "Draw.", parameters, metadata: { approval: false } }];
  const tree = { label: "a", children: [{ label: "b", children: [{ label: "c" }] }] };
  const model = recordingModel([
    { call: "draw", input: { tree: { label: 1 } } },
    { call: "draw", input: { tree } },
  ]);
  const front = (await startAgUi({ model, pageTools: true })).frontEnd({ tools });
  const { outcome } = await front.say("Go");
  expect(model.requests[0].tools[0].inputSchema.properties.tree.required).toEqual(["label"]);
  expect(outcome.pendingToolCallIds).toHaveLength(1);
  expect(front.lines().at(-1)).toBe(`call: draw ${JSON.stringify({ tree })}`);

  const many = Object.fromEntries(Array.from({ length: 400 }, (_, index) => [index, { $ref: "#/$defs/big" }]));
  const huge = { properties: many, $defs: { big: { type: "string", description: "x".repeat(100_000) } } };
  const app = await startAgUi({ model, pageTools: true });
  const refused = await app.post({ tools: [{ name: "huge", description: "Huge.", parameters: huge }] });
  expect([refused.status, await refused.text()]).toEqual([400, expect.stringContaining("references are spelled out")]);
});

test("a tool with any name is offered, and is called by the name that the front end gave it", async () => {
  const names = ["x_open", "_open", "open it", "開く", "閉じ", "", "a".repeat(70)];
  const tools = names.map((name) => ({ name, description: name, metadata: { approval: false } }));
  const model = recordingModel(({ step }) =>
    step > 0
      ? "Done."
      : model.requests[0].tools.map(({ name, description }) => ({ call: name, input: { description } })),
  );
  const front = (await startAgUi({ model, pageTools: true })).frontEnd({ tools });
  await front.say("Go");
  const calls = names.map((name) => `call: ${name} {"description":"${name}"}`);
  expect(front.lines().slice(1).sort()).toEqual(calls.sort());
  await front.answer(...names.map(() => "1"));
  expect(front.lines().at(-1)).toBe("assistant: Done.");
});
