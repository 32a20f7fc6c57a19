import { createChatOverlay as createOnConnect } from "sidecall/client";
import { createChatOverlay as createLight } from "sidecall/light";
import { implement } from "sidecall/server";
import { scriptedModel } from "sidecall/testing";
import { expect, onTestFinished, test } from "vitest";
import * as z from "zod";
import { backendTool, startApp } from "../app.js";

function overlayOn(app, create = createOnConnect, user = "ann") {
  const overlay = create({ basePrefix: app.url, headers: () => ({ authorization: user }) });
  onTestFinished(overlay.dispose);
  return overlay;
}

async function ask(overlay, text: string) {
  await overlay.send(text);
  return overlay.whenIdle();
}

const clients = [
  ["connect-web", createOnConnect],
  ["the light stub", createLight],
] as const;

test.for(clients)("on %s, a refusal's cause has the field at fault and the app's own words", async ([_, create]) => {
  const amount = z
    .number()
    .multipleOf(5)
    .refine((sum) => sum !== 100, "That is more than was paid.");
  const refund = backendTool("refund", { approval: true, input: z.object({ amount }), editable: ["amount"] });
  const model = scriptedModel(() => ({ call: refund, input: { amount: 40 } }));
  const guards = [({ text }) => (text === "rude" ? { block: "Be kind." } : undefined)];
  const overlay = overlayOn(await startApp({ model, tools: [implement(refund, () => 1)] }, { guards }), create);
  const causeOf = (command) => command.catch(() => overlay.getStore().getState().cause);

  const { items } = await ask(overlay, "go");
  const approve = (amount) => causeOf(overlay.approve(items[1].callId, { input: { amount } }));
  expect(await approve(41)).toEqual({ kind: "invalid", invalidField: "amount" });
  expect(await approve(100)).toEqual({
    kind: "invalid",
    invalidField: "amount",
    userMessage: "That is more than was paid.",
  });
  expect(await causeOf(overlay.edit(items[0].id, "rude"))).toEqual({ kind: "blocked", userMessage: "Be kind." });
  expect(await causeOf(overlay.edit(items[0].id, "😀".repeat(32_770)))).toEqual({ kind: "too-long", excessLength: 2 });
});

test.for(clients)("on %s, a search finds only the user's own conversations", async ([_, create]) => {
  const app = await startApp({ model: scriptedModel(() => "Noted") });
  const [ann, bob] = [overlayOn(app, create), overlayOn(app, create, "bob")];
  await ask(bob, "My purple wellingtons leak");
  const { sessionId } = await ask(ann, "Purple wellingtons, please");
  ann.newConversation();
  await ask(ann, "Green wellingtons, please");
  expect((await ann.searchThreads("welling PURPLE")).threads).toMatchObject([{ sessionId }]);
  expect((await ann.searchThreads("leak")).threads).toEqual([]);
  expect((await ann.searchThreads("")).threads).toHaveLength(2);
});

test("a call that an edit cannot undo stays in the timeline once, through later edits, and is not run again", async () => {
  const refund = backendTool("refund", { approval: false, summary: () => "Refund €40" });
  const find = backendTool("find", { effect: "read-only" });
  let refunds = 0;
  const tools = [implement(refund, () => ++refunds), implement(find, () => 1)];
  const model = scriptedModel(({ text, step }) =>
    text === "refund" && step === 0 ? [{ call: find }, { call: refund }] : `Heard ${text}`,
  );
  const overlay = overlayOn(await startApp({ model, tools }));
  const lines = async () => (await overlay.whenIdle()).items.map(({ text }) => text);
  const stands = "Done: Refund €40. It has not been undone.";

  await ask(overlay, "hello");
  const { items } = await ask(overlay, "refund");
  await overlay.edit(items[2].id, "exchange");
  expect(await lines()).toEqual(["hello", "Heard hello", stands, "exchange", "Heard exchange"]);
  await overlay.regenerate(items[0].id);
  expect(await lines()).toEqual(["hello", stands, "Heard hello"]);
  await overlay.edit(items[0].id, "hi");
  expect(await lines()).toEqual([stands, "hi", "Heard hi"]);
  expect(refunds).toBe(1);
});

test.for([
  [{ statusCode: 400, message: "prompt is too long: 300000 tokens > 200000 maximum" }, { cause: "too-long" }],
  [{ statusCode: 400, message: "content_filter" }, { cause: "filtered" }],
  [{ statusCode: 429, responseHeaders: { "retry-after": "3600" } }, { retryTime: expect.any(Number) }],
])("a provider's %j gives a notice that a client can word", async ([fault, expected]) => {
  const model = scriptedModel(() => {
    throw Object.assign(new Error("refused"), { isRetryable: false }, fault);
  });
  const { items } = await ask(overlayOn(await startApp({ model })), "go");
  expect(items.at(-1)).toMatchObject({ kind: "run-failed", ...expected });
});
