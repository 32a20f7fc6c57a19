// The shop's assistant, tested as any app would test its own: with no port and no browser.
import { createTestChat, replay, scriptedModel } from "sidecall/testing";
import { expect, onTestFinished, test } from "vitest";
import { openRecords } from "../demo/records.js";
import { createShopAgent } from "./agent.js";
import { createFitter } from "./fitter.js";
import { cartAdd } from "./generated/welt/v1/assistant_sidecall.js";
import { fitterScript, shopScript } from "./script.js";

/** From `sidecall export`, after a visit in a browser: a search, a page tool and an approval. */
const visit = new URL("conversations/search-add-cancel.jsonl", import.meta.url);

function startChat(model = shopScript) {
  const chat = createTestChat(createShopAgent(model, openRecords()), {
    subagents: { fitter: createFitter(fitterScript) },
  });
  onTestFinished(chat.close);
  return chat;
}

test("adding boots calls the page", async () => {
  const chat = startChat();
  const cart = [];
  chat.overlay.tools.register(cartAdd, ({ sku }) => cart.push(sku));
  const { items } = await chat.say("add the mews boots");
  expect(cart).toEqual(["mews"]);
  expect(items.at(-1)).toMatchObject({ text: "I added the **Mews Chelsea** to your cart." });
});

test.for([
  [["thanks"], ["mews"]],
  [["no, don't"], []],
  [
    ["add the dune boots", "thanks"],
    ["mews", "dune"],
  ],
])("%j, sent before the page has run an add, leaves the cart with %j", async ([messages, expected]) => {
  let write = () => {};
  const mayWrite = new Promise((resolve) => (write = resolve));
  const model = { ...shopScript, doStream: (options) => mayWrite.then(() => shopScript.doStream(options)) };
  const chat = startChat(model);
  const cart = [];
  chat.overlay.tools.register(cartAdd, ({ sku }) => cart.push(sku));
  for (const text of ["add the mews boots", ...messages]) await chat.overlay.send(text);
  write();
  await chat.overlay.whenIdle();
  // A later turn does not take the call up again.
  await chat.say("hello");
  expect(cart.sort()).toEqual(expected.sort());
});

test("an order stands if its cancelling is denied", async () => {
  const chat = startChat();
  const asked = (await chat.say("cancel my order")).items.at(-1);
  expect(asked).toMatchObject({ name: "order.cancel", status: "awaiting-approval" });
  await chat.overlay.deny(asked.callId);
  expect((await chat.say("show my orders")).items.at(-1).text).toContain("is packing");
});

test("the fitter answers a question about size", async () => {
  const { items } = await startChat().say("which size in the dune?");
  expect(items.at(-1).text).toBe("Our fitter says: The Dune Chukka runs large. Take half a size down.");
});

test("a reminder's words are not taken for the shopper's", async () => {
  const chat = startChat();
  chat.overlay.connect();
  await chat.say("remind me to cancel my order in 1 second");
  const lastItem = () => chat.overlay.getStore().getState().items.at(-1);
  await expect
    .poll(lastItem, { timeout: 10_000 })
    .toMatchObject({ text: "Here is your reminder: **cancel my order**." });
  expect((await chat.overlay.whenIdle()).run).toBe("completed");
});

test("a shopper who stops waiting for a person gets an answer, and is not handed over again", async () => {
  const chat = startChat();
  await chat.say("talk to a person");
  await chat.say("show my orders");
  await chat.overlay.cancelHandoff();
  expect((await chat.overlay.whenIdle()).items.at(-1).text).toContain("is packing");
});

test("an export that the shopper cancelled is not reported as the next one's failure", async () => {
  const chat = startChat();
  const { items } = await chat.say("export my orders");
  await chat.overlay.cancelCall(items.find(({ type }) => type === "tool").callId);
  expect(JSON.stringify((await chat.say("export my orders")).items)).not.toContain("The export did not finish");
});

test("a recorded visit still leads to the same calls", async () => {
  const { callsDiffer, report } = await replay(visit, createShopAgent(shopScript, openRecords()));
  expect(callsDiffer, report).toBe(false);
});

test("a model that adds other boots does not pass for it", async () => {
  const model = scriptedModel(({ text, step }) =>
    step === 0 && text.includes("add") ? { call: cartAdd, input: { sku: "dune", quantity: 1 } } : "Hello.",
  );
  const { report } = await replay(visit, createShopAgent(model, openRecords()));
  expect(report).toMatch(/^- call cart.add .*"ridge".*^\+ call cart.add .*"dune".*Stopped in turn 2 of 3/ms);
});
