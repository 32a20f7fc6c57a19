import { defineTool } from "sidecall";
import { handoffTool, implement } from "sidecall/server";
import { createTestChat, replay, scriptedModel } from "sidecall/testing";
import { expect, onTestFinished, test } from "vitest";

const clear = defineTool({ name: "cart.clear", description: "Empty the cart." });
const agent = {
  model: scriptedModel(({ step, resultOf }) => (step ? `Removed ${resultOf(clear)?.value}.` : { call: clear })),
  tools: [clear],
};

test("a page tool runs once it is approved, and the conversation replays", async () => {
  const chat = createTestChat(agent);
  onTestFinished(chat.close);
  await expect(chat.export()).rejects.toThrow("nothing to export");
  chat.overlay.tools.register(clear, () => 3);
  const call = (await chat.say("start again")).items.at(-1);
  expect(call).toMatchObject({ name: "cart.clear", status: "awaiting-approval" });
  await chat.overlay.approve(call.callId);
  expect((await chat.overlay.whenIdle()).items.at(-1)).toMatchObject({ text: "Removed 3." });
  expect((await replay(await chat.export(), agent)).report).toMatch(/Removed 3.*no difference/s);
});

test("it takes a user and guards, and a refusal rejects", async () => {
  const guards = [({ text }, { user }) => (text === "bad" ? { block: `Not for ${user.userId}.` } : undefined)];
  const chat = createTestChat(agent, { user: { userId: "ann" }, guards });
  onTestFinished(chat.close);
  await expect(chat.say("bad")).rejects.toThrow("Not for ann.");
});

test("after a handoff, a script's text and inputs are the user's message, and not the notices around it", async () => {
  const model = scriptedModel(({ text, inputs }) => `You said: ${text} (1 of ${inputs.length})`);
  const chat = createTestChat({ model, tools: [handoffTool()] });
  onTestFinished(chat.close);
  await chat.say("hello");
  await chat.overlay.requestHandoff();
  await chat.say("anyone?");
  await chat.overlay.cancelHandoff();
  expect((await chat.overlay.whenIdle()).items.at(-1)).toMatchObject({ text: "You said: anyone? (1 of 1)" });
});

test("a late result's turn has no text, though a handoff has left notices before it", async () => {
  let finish = () => {};
  const slow = defineTool({ name: "slow", description: "", mode: "backend", effect: "read-only", background: true });
  const finished = new Promise((resolve) => (finish = resolve));
  const model = scriptedModel(({ text, step, lateResultOf }) => {
    if (lateResultOf(slow)) return `Ended, with the text "${text}"`;
    return step === 0 ? { call: slow } : "Started.";
  });
  const chat = createTestChat({ model, tools: [handoffTool(), implement(slow, () => finished)] });
  onTestFinished(chat.close);
  chat.overlay.connect();
  await chat.say("start");
  await chat.overlay.requestHandoff();
  await chat.overlay.cancelHandoff();
  finish();
  const lastItem = () => chat.overlay.getStore().getState().items.at(-1);
  await expect.poll(lastItem, { timeout: 10_000 }).toMatchObject({ text: 'Ended, with the text ""' });
});
