import { expect } from "vitest";
import { expectCount, expectText, show, test } from "./browser.js";
import { book } from "./fixture/contract.js";
import { openFixture } from "./fixture/site.js";
import { translate } from "./translate.js";

const said = (text, status = "streaming") => ({ type: "message", id: 2, turnId: 1, role: "assistant", status, text });
const call = (status) => ({ type: "tool", id: 1, status, name: "pay", title: "Pay", mode: "frontend", input: {} });

test("text goes on streaming while the browser translates it, and ends as it was written", async ({ page }) => {
  const { chat } = await openFixture(page);
  const whole = "Some **bold** and *soft* words, [a link](/a) and `code`.\n\n- One\n- Two *more* here\n\nThe end";
  const answer = chat.log.locator(".sc-markdown");
  await show(page, { items: [said(whole, "complete")] });
  const expected = await answer.innerText();
  await show(page, { items: [] });
  const content = await chat.log.locator(".sc-content").elementHandle();
  for (let end = 3; end < whole.length; end += 3) {
    await page.evaluate((items) => window.show({ items }), [said(whole.slice(0, end))]);
    await translate(page);
  }
  await show(page, { items: [said(whole, "complete")] });
  const letters = (text) => text.toLowerCase().match(/\S/g).toSorted().join("");
  expect(letters(await answer.innerText())).toBe(letters(expected));
  // What has not changed stays translated, and nothing had to be drawn afresh.
  await expectText(answer).toMatch(/\nONE\n.*The end$/s);
  expect(await content.evaluate((element) => element.isConnected)).toBe(true);
});

test("a translated paragraph is put back in its own order when it changes, and so is a card", async ({ page }) => {
  const { chat } = await openFixture(page);
  await show(page, { items: [call("executing"), said("One **two** and *three* four")] });
  await translate(page);
  await expectText(chat.log).toMatch(/RUNNING: PAY…\s+THREEONE TWO AND FOUR$/);
  await show(page, { items: [call("succeeded"), said("One **two** and *three* four five")] });
  await expectText(chat.log).toMatch(/\sDone: PAY\s+One TWO and THREE four five$/);
});

test("text goes on streaming under a translator that wraps the text nodes themselves", async ({ page }) => {
  const { chat } = await openFixture(page);
  await show(page, { items: [said("**One** two")] });
  await translate(page, "wrap");
  await expectText(chat.log).toMatch(/ONE TWO$/);
  await show(page, { items: [said("**One** two three")] });
  await expectText(chat.log).toMatch(/ONE two three$/);
});

test("a chat whose elements another script has taken is drawn afresh, and the app goes on", async ({ page }) => {
  const { chat } = await openFixture(page);
  await show(page, { items: [said("One\n\nTwo")] });
  await page.evaluate(() => {
    // React reports the error that it then meets.
    console.error = () => {};
    document.querySelector(".sc-markdown > :last-child").remove();
  });
  await show(page, { items: [said("Three")] });
  await expectText(chat.log).toMatch(/^Welcome\s+Three$/);
  await expectCount(page.getByRole("button", { name: "Switch page" })).toBe(1);
});

test("each replaced part that throws gives way to the built-in one", async ({ page }) => {
  const answer = [{ reasoning: "Hm" }, "[Boots](/boots)\n\n```js\none\n```", { source: { title: "Manual" } }];
  const { chat } = await openFixture(page, ({ step }) => (step === 0 ? { call: book } : answer));
  await page.evaluate(() => {
    const names = `Header ThreadList Suggestions UserMessage AssistantMessage Reasoning Source Notice ToolCard Form
      AnswerActions CodeBlock Highlighter JumpToEnd Link`.split(/\s+/);
    function broken() {
      throw new Error("deliberate");
    }
    const components = Object.fromEntries(names.map((name) => [name, broken]));
    window.configure(() => ({ provider: { components }, chat: { suggestions: ["Book"] } }));
  });
  await chat.bubble.click();
  await chat.button("Book").click();
  await chat.button("Decline").click();
  await expectText(chat.log).toMatch(/You declined Book a fitting\s+Reasoning\s+Boots\s+js\s+one\s+Manual$/);
  await chat.panel.getByRole("button", { name: "Conversations" }).click();
  await expectText(chat.panel.getByRole("navigation")).toContain("Book");
});

test("what goes on throwing or suspending takes only its own place, and recovers", async ({ page }) => {
  const { chat } = await openFixture(page);
  await page.evaluate(() => {
    window.isBroken = true;
    function greet() {
      if (window.isBroken) throw new Error("deliberate");
      return "Mended";
    }
    const never = new Promise(() => {});
    function suspend() {
      throw never;
    }
    window.configure((_, h) => ({ provider: { components: { Header: suspend } }, chat: { greeting: h(greet) } }));
  });
  await chat.bubble.click();
  await expectText(chat.log.getByRole("alert")).toContain("This part of the chat could not be shown.");
  await chat.field.fill("still here");
  await page.getByRole("button", { name: "Count" }).click();
  await page.evaluate(() => delete window.isBroken);
  await chat.button("Retry").click();
  await expectText(chat.log).toBe("Mended");
});
