// Whatever is worded for a developer says "deliberate" here, and must never reach the screen.
import { defineTool } from "sidecall";
import { implement, ToolError } from "sidecall/server";
import { expect, vi } from "vitest";
import * as z from "zod";
import { violationsIn } from "./accessibility.js";
import { expectCount, expectText, test } from "./browser.js";
import { openFixture } from "./fixture/site.js";

vi.setConfig({ testTimeout: 90_000 });

const backend = (name, spec?) => defineTool({ name, description: name, mode: "backend", approval: false, ...spec });

function refuse(page, method: string, code: string, status = 400) {
  const json = { code, message: "deliberate: item_id names nothing" };
  return page.route(`**/${method}`, (route) => route.fulfill({ status, json }), { times: 1 });
}

test("a refused command is told beside its control, in words for people", async ({ page }) => {
  const { chat } = await openFixture(page, ({ text }) => `Heard ${text.length}`);
  const warnings = [];
  page.on("console", (line) => line.type() === "warning" && warnings.push(line.text()));
  const alert = chat.panel.getByRole("alert");

  await chat.say("é".repeat(66_770));
  await expectText(alert).toBe("Not sent: This is 1,234 characters too long.");
  await chat.button("Edit").click();
  await chat.log.getByRole("textbox").fill("one");
  await page.keyboard.press("Enter");
  await expectText(chat.log).toMatch(/^Welcome\s+one\s+Heard 3$/);

  await refuse(page, "SendMessage", "failed_precondition");
  await chat.button("Edit").click();
  await page.keyboard.press("Enter");
  const outdated = "This is no longer possible, because the conversation has changed.";
  await expectText(chat.log.locator(".sc-editor").getByRole("alert")).toBe(outdated);
  await expectText(chat.panel.locator(".sc-status")).toBe("");
  expect(await violationsIn(page)).toEqual([]);
  await page.keyboard.press("Escape");

  await refuse(page, "SetFeedback", "invalid_argument");
  await chat.button("Good answer").click();
  await expectText(chat.log.getByRole("alert")).toBe("This could not be used. Check it, and try again.");

  await chat.panel.getByRole("button", { name: "Conversations", exact: true }).click();
  await chat.panel.getByRole("button", { name: "Rename one" }).click();
  await page.keyboard.insertText("x".repeat(510));
  await page.keyboard.press("Enter");
  await expectText(chat.panel.getByRole("navigation").getByRole("alert")).toBe("This is 1 character too long.");
  expect(warnings).toContain("Sidecall: deliberate: item_id names nothing");
});

test("of a tool's, a validator's and a provider's failures, only the app's words for the user show", async ({
  page,
}) => {
  const failing = (name, error) => implement(backend(name), () => Promise.reject(error));
  const size = z.object({ size: z.number().max(48) }).refine(({ size }) => size !== 13, { path: ["size"] });
  const tools = [
    failing("crash", new TypeError("deliberate")),
    failing("stock", new ToolError("Size 42 is sold out.", { cause: "deliberate" })),
    implement(backend("typed", { input: z.object({ sum: z.number("deliberate") }) }), () => 1),
    implement(backend("fit"), (_, { ask }) => ask("Which size?", size)),
  ];
  const calls = ["crash", "stock", "typed", "fit"].map((name) => ({ call: backend(name) }));
  function script({ step }) {
    if (step === 0) return calls;
    throw Object.assign(new Error("deliberate"), { statusCode: 401, isRetryable: false });
  }
  const { chat } = await openFixture(page, script, { agent: { tools } });
  await chat.say("go");
  async function answer(text: string) {
    await chat.log.getByLabel("Size").fill(text);
    await chat.button("Submit").click();
  }
  await answer("50");
  await expectText(chat.log.getByRole("alert")).toBe("Enter 48 or less.");
  await answer("13");
  await expectText(chat.log.getByRole("alert")).toBe("Size is not valid.");
  await answer("42");
  await chat.button("Retry").waitFor();
  await chat.log.evaluate((log) => {
    for (const each of log.querySelectorAll("details")) each.open = true;
  });
  await expectCount(chat.log.getByText("Which size?")).toBe(2);
  const text = await chat.log.innerText();
  expect(text).toMatch(/Size 42 is sold out. Reference: \w+.*The assistant could not answer.\s+Reference: \w+/s);
  expect(text).not.toMatch(/deliberate|invalid|internal|API key|\(error/i);
});
