import { scriptedModel } from "sidecall/testing";
import { expect } from "vitest";
import { expectText, test } from "../browser/browser.js";
import { reply } from "../browser/fixture/states.js";
import { startSite, tokenOf, visit } from "./site.js";

test("a plain page shares a state by its name, loads the code for that only then, and starts afresh for a new user", async ({
  page,
}) => {
  const model = scriptedModel(({ step, state }) =>
    step === 0 ? { call: reply, input: { append: { body: " Bye." } } } : `Read: ${state.reply.body}`,
  );
  const site = await startSite({ agents: { shop: { model, state: [reply] } } });
  site.script = `window.edit = () => {
    const [reply, field] = [Sidecall.state("reply"), document.body.appendChild(document.createElement("textarea"))];
    field.id = "reply";
    reply.subscribe((value) => { field.value = value.body ?? ""; });
    field.oninput = () => reply.set((value) => ({ ...value, body: field.value }));
  };`;
  const chat = await visit(page, site);
  await chat.bubble.click();
  await chat.field.waitFor();
  expect(site.downloads).not.toContain("embed-state.js");

  await page.reload();
  const field = page.locator("#reply");
  await page.evaluate("edit()");
  await field.pressSequentially("Hi Bo.");
  await page.evaluate(() => Sidecall.send("end it"));
  await expectText(chat.log).toContain("Read: Hi Bo. Bye.");
  await expect
    .poll(() => field.evaluate(({ value, selectionStart }) => [value, selectionStart]))
    .toEqual(["Hi Bo. Bye.", 6]);
  await page.evaluate((token) => Sidecall.identify("ann", () => token), await tokenOf("ann"));
  expect(await field.inputValue()).toBe("");
});
