import { defineTool } from "sidecall";
import { implement } from "sidecall/server";
import { expect } from "vitest";
import * as z from "zod";
import { resultsIn } from "../session/models.js";
import { expectCount, expectText, test } from "./browser.js";
import { voucher } from "./fixture/contract.js";
import { openFixture } from "./fixture/site.js";

const backend = (name, spec) => defineTool({ name, description: name, mode: "backend", ...spec });

const refund = backend("refund", {
  input: z.object({
    ticketId: z.number(),
    amount: z.number().refine((amount) => amount !== 13, "Pick another"),
    letter: z.string(),
  }),
  summary: ({ amount }) => `Refund €${amount}`,
  editable: ["amount", "letter"],
});
const tag = backend("ticket.tag", { input: z.object({ tag: z.string() }), remember: ({ tag }) => tag });
const credit = backend("credit", {
  input: z.object({ amount: z.number() }),
  editable: ["amount"],
  remember: ({ amount }) => amount < 10,
});
const find = backend("find", { effect: "read-only" });

const refunding = { call: refund, input: { ticketId: 7, amount: 40, letter: "Dear Ann,\nSorry." } };
const tagging = { call: tag, input: { tag: "urgent" } };

/** The model makes these calls for each message, and then says what it read of the last. */
async function open(page, calls) {
  const ran = [];
  const tools = [refund, tag, credit, find, voucher].map((tool) => implement(tool, (input) => ran.push(input)));
  const script = (turn) => (turn.step === 0 ? calls : `Read: ${resultsIn(turn).at(-1)}`);
  const { chat } = await openFixture(page, script, { agent: { tools } });
  await chat.say("Go");
  return { chat, ran };
}

test("a person reads a call, corrects it where the server refuses, and approves it with another", async ({ page }) => {
  const { chat, ran } = await open(page, [refunding, tagging]);
  const card = chat.call("refund", "awaiting-approval");
  await expectText(card).toMatch(/^Refund needs your approval\s+Refund €40\s+Amount/);
  await card.getByText("Details").click();
  await expectText(card).toMatch(/Ticket ID\s+7/);

  await card.getByLabel("Amount").fill("13");
  await card.getByLabel("Amount").press("Enter");
  await card.getByRole("button", { name: "Approve" }).click();
  await expectText(card.getByRole("alert")).toBe("Pick another");
  expect(ran).toEqual([]);

  await card.getByLabel("Amount").fill("25");
  await chat.button("Approve all").click();
  await expectText(chat.log).toMatch(/Done: Refund €25\s+With your changes.\s+Done: Ticket tag\s+Read:/);
  expect(ran).toContainEqual({ ...refunding.input, amount: 25 });
});

test("a person denies with a reason, then allows for good, and takes that back", async ({ page }) => {
  const { chat, ran } = await open(page, [tagging]);
  await chat.button("Add a reason").click();
  await page.keyboard.type("Not yet");
  await page.keyboard.press("Enter");
  await expectText(chat.log).toMatch(/Not done: Ticket tag\s+You declined: Not yet\s+Read: Denied.* Not yet/);

  await chat.say("Now");
  await chat.log.getByLabel("Next time").selectOption("Always allow");
  await expectText(chat.log).toContain("Only for: urgent");
  await chat.button("Approve").click();
  await expectText(chat.log).toContain("Read: 1");
  await chat.say("Again");
  await expectText(chat.log).toMatch(/You allowed this in advance.\s+Read: 2/);

  const threads = chat.panel.getByRole("button", { name: "Conversations" });
  const revoke = chat.panel.getByRole("button", { name: "Ask again before Ticket tag (urgent)" });
  await threads.click();
  await revoke.click();
  await expectCount(revoke).toBe(0);
  await threads.click();
  await chat.say("Once more");
  await chat.call("ticket.tag", "awaiting-approval").waitFor();
  expect(ran).toHaveLength(2);
});

test("an edit withdraws Always allow, which the tool's rule may refuse for the new input", async ({ page }) => {
  const { chat, ran } = await open(page, [{ call: credit, input: { amount: 5 } }]);
  await chat.log.getByLabel("Next time").selectOption("Always allow");
  await chat.log.getByLabel("Amount").fill("50");
  await expectCount(chat.log.getByLabel("Next time")).toBe(0);
  await chat.button("Approve").click();
  await expectText(chat.log).toContain("With your changes.");
  expect(ran).toEqual([{ amount: 50 }]);
});

test("finished calls fold into a line that opens, and a backend tool's own card stays out of it", async ({ page }) => {
  const { chat } = await open(page, [
    { call: find },
    { call: find },
    { call: find },
    { call: voucher, input: { sum: 5 } },
  ]);
  await expectText(chat.log).toMatch(/Go\s+3 steps done · Find\s+Give half of 5$/i);
  await chat.button("Give half of 5").click();
  await expectText(chat.log).toMatch(/3 steps done · Find\s+Voucher 4 is for 2.5\s+Read:/);
  await chat.log.getByText("3 steps done").click();
  await expectCount(chat.call("find", "succeeded")).toBe(3);
});
