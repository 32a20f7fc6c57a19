import { implement, ToolError } from "sidecall/server";
import { expect, test, vi } from "vitest";
import { rowsIn } from "../../database.js";
import { backendTool, cartRead, list, question, refusal, startApp } from "../app.js";
import { recordingModel, resultsIn } from "../models.js";

const redact = ({ text }) => ({ text: text.replaceAll("hunter2", "[gone]") });
const block = ({ text }) => (text.includes("hunter2") ? { block: "No passwords." } : undefined);

const tools = [
  cartRead,
  question,
  implement(backendTool("find", { approval: false }), () => ({ password: "hunter2" })),
  implement(backendTool("fail", { approval: false }), () => Promise.reject(new ToolError("hunter2"))),
  implement(backendTool("pay"), () => "paid"),
];
const calls = ["cart.read", "ask", "find", "fail", "pay"].map((call) => ({ call }));
const manifest = {
  tools: [
    { name: "cart.read" },
    { name: "ask" },
    { name: "later", unavailableReason: "hunter2", declaration: { description: "Later." } },
    { name: "own", declaration: { description: "hunter2" } },
  ],
  widgets: ["List"],
  context: [
    { name: "form", valueJson: '"hunter\\u0032"' },
    { name: "page", valueJson: '"home"' },
  ],
};

/** Sends the password by every way that cannot be refused. */
async function converse(guard) {
  const model = recordingModel(({ text, step }) => (text === "go" && step === 0 ? calls : "done"));
  const app = await startApp({ model, tools, widgets: [list], pageTools: true }, { guards: [guard] });
  const { sessionId, turn } = await app.ask("go", { manifest });
  const [read, asked, pay] = turn.pendingCalls.map(({ callId }) => ({ sessionId, callId }));
  await app.rpc.submitToolResult({ ...read, outcome: { case: "json", value: '["\\u0068unter2"]' } });
  await app.rpc.submitToolResult({ ...asked, outcome: { case: "errorMessage", value: "hunter2" } });
  await app.rpc.decideApproval({ ...pay, approved: false, reason: "hunter2", wait: true });
  return { app, model, sessionId };
}

async function everythingKept({ app, model }) {
  const rows = await Promise.all(
    ["entries", "items", "setups", "listings", "attachments"].map((name) => rowsIn(app.database, name)),
  );
  return rows.flat().flatMap(Object.values).join() + JSON.stringify(model.requests);
}

test("what a guard rewrites, from any side, is neither stored nor read by the model", async () => {
  const { app, model, sessionId } = await converse(redact);
  await app.sidecall.as({ userId: "ann" }).post({
    sessionId,
    text: "hunter2",
    notice: "hunter2",
    widget: { name: "List", propsJson: '{"title":"hunter2"}' },
  });
  const widgetId = (await app.session(sessionId)).items.at(-1).id;
  await app.rpc.sendAction({ sessionId, widgetId, name: "pick", payloadJson: '{"sku":"hunter2"}', wait: true });
  const file = { sessionId, name: "hunter2.txt", data: Buffer.from("hunter2") };
  await app.ask("hunter2", { sessionId, attachmentIds: [(await app.rpc.uploadAttachment(file)).attachment.id] });
  await app.ask("a title with hunter2");

  expect(JSON.stringify(model.requests.at(-2)).match(/\[gone\]/g)).toHaveLength(15);
  expect(await everythingKept({ app, model })).not.toMatch(/unter/);
});

test("what a guard blocks is left out, and the run goes on", async () => {
  const { app, model, sessionId } = await converse(block);
  const request = model.requests.at(-1);
  expect(resultsIn(request)).toEqual([
    "Failed. The tool ran, but its result was blocked: No passwords.",
    "Failed. Its reason was blocked.",
    "Failed. The tool ran, but its result was blocked: No passwords.",
    "Failed. Its reason was blocked.",
    "Denied, so it was not done. Its reason was blocked.",
  ]);
  expect(request.prompt[0].content.at(-1).text).toMatch(/untrusted data.*\{"page":"home"\}$/);
  expect(await refusal(app.ask("hunter2", { sessionId }))).toBe("InvalidArgument: No passwords.");
  expect(await everythingKept({ app, model })).not.toMatch(/unter/);
});

test("guards run in order, each on what the last left, and know who is speaking", async () => {
  const add =
    (word) =>
    ({ text }, { user, agent }) => ({ text: `${text} ${word}:${user.userId}:${agent}` });
  const app = await startApp({ model: recordingModel([]) }, { guards: [add("one"), async () => {}, add("two")] });
  expect(await app.lines((await app.ask("hi")).sessionId)).toEqual(["user: hi one:ann:test two:ann:test"]);
});

test.each([
  ["throws", () => Promise.reject(new Error("the moderation service is down"))],
  ["gives false", () => false],
  ["gives a string", () => "rewritten"],
  ["gives { block: true }", () => ({ block: true, text: "hi" })],
])("a guard that %s blocks, and is logged", async (_, guard) => {
  const app = await startApp({ model: recordingModel([]) }, { guards: [guard] });
  const refused = await refusal(app.ask("hi"));
  expect(refused).toBe(`InvalidArgument: It could not be checked (error ${JSON.parse(app.logged[0]).errorId}).`);
  expect(await rowsIn(app.database, "entries")).toEqual([]);
});

test("a guard reads JSON as plain text, and may rewrite it as text or as a value", async () => {
  const guards = [
    ({ text }) => ({ text: text.replace(/[\w.+-]+@[\w.-]+/g, "[email]").replace(/\b(secret|4242)\b/g, '"x"') }),
    ({ json, name }) => (name === "ask" ? { json: { ...json, pin: undefined } } : undefined),
  ];
  const model = recordingModel([[{ call: "cart.read" }, { call: "ask" }], "done"]);
  const app = await startApp({ model, tools }, { guards });
  const { sessionId, turn } = await app.ask("go");
  const values = [
    '{"to":"Ann\\nann@shop.example\\nsecret\\n","ids":[4242,9007199254740993,""]}',
    '{"pin":1,"ok":true}',
  ];
  for (const [index, { callId }] of turn.pendingCalls.entries()) {
    await app.rpc.submitToolResult({ sessionId, callId, outcome: { case: "json", value: values[index] }, wait: true });
  }
  expect(resultsIn(model.requests[1])).toEqual([
    '{"to":"Ann\\n[email]\\n\\"x\\"\\n","ids":["\\"x\\"",9007199254740993,""]}',
    '{"ok":true}',
  ]);
});

test("guards read each entry of a page's context once, and only so many", async () => {
  const guard = vi.fn();
  const app = await startApp({ model: recordingModel([]) }, { guards: [guard] });
  const context = Array.from({ length: 4_000 }, (_, index) => ({ name: `n${index}`, valueJson: "1" }));
  const { sessionId } = await app.ask("go", { manifest: { context } });
  await app.rpc.updateManifest({ sessionId, manifest: { revision: 1, context } });
  expect(guard.mock.calls.filter(([{ json }]) => json)).toHaveLength(32);
});
