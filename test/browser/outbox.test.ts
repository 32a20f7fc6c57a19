import { expect, onTestFinished, vi } from "vitest";
import { violationsIn } from "./accessibility.js";
import { expectCount, expectFocus, expectText, show, test } from "./browser.js";
import { book, transfer, wait } from "./fixture/contract.js";
import { openFixture } from "./fixture/site.js";

// A command is tried for some seconds before it is said to wait, and axe is slow.
vi.setConfig({ testTimeout: 90_000 });

const echo = ({ text }) => `Heard ${text}`;

/** Gives the function that brings the line back. */
async function goOffline(context) {
  onTestFinished(() => context.setOffline(false));
  await context.setOffline(true);
  return () => context.setOffline(false);
}

test("messages written offline say that they will go by themselves, and do, but for one that is discarded", async ({
  page,
  context,
}) => {
  const { chat } = await openFixture(page, echo);
  await chat.say("hello");
  await expectText(chat.log).toContain("Heard hello");
  const reconnect = await goOffline(context);
  for (const text of ["one", "two", "three"]) await chat.say(text);
  const waiting = chat.log.getByText("The assistant cannot be reached. This will be sent automatically.");
  await waiting.nth(2).waitFor({ timeout: 30_000 });
  expect(await violationsIn(page)).toEqual([]);
  await chat.button("Discard").nth(1).press("Enter");
  await expectFocus(chat.field).toBe(true);
  await reconnect();
  await expectText(chat.log).toMatch(/Heard three$/);
  await expectText(chat.log.locator("[data-kind=user]")).toBe("hello\none\nthree");
});

test("each state of the outbox reads as a sentence, in either language", async ({ page }) => {
  const { chat } = await openFixture(page);
  const entry = (status, cause, more) => ({ requestId: cause?.kind ?? status, text: "Hi", status, cause, ...more });
  const outbox = [
    entry("sending", undefined, { action: { widgetId: 1, name: "addToCart" } }),
    entry("waiting", { kind: "rate-limited", retryTime: Date.UTC(2001, 5, 15) }),
    entry("failed", { kind: "blocked", userMessage: "No links, please." }),
    ...["expired", "stopped", "user-changed"].map((kind) => entry("failed", { kind })),
  ];
  await show(page, { outbox });
  const lines = () => chat.log.locator(".sc-item").evaluateAll((all) => all.map((each) => each.textContent));
  expect(await lines()).toEqual([
    "You chose “add to cart”",
    expect.stringMatching(/^HiToo many requests. This will be sent after .*2001.*\.Discard$/),
    "HiNot sent: No links, please.DiscardEditRetry",
    "HiNot sent: It waited for more than ten minutes.DiscardRetry",
    "HiNot sent: You pressed Stop.DiscardRetry",
    "HiNot sent: Someone else has signed in.DiscardRetry",
  ]);
  expect(await violationsIn(page)).toEqual([]);
  await page.evaluate(() => window.configure(({ turkish }) => ({ provider: { strings: turkish } })));
  expect((await lines())[1]).toMatch(/2001.* sonrasında gönderilecek/);
});

test("an approval and a form that are answered offline say so, take no second answer, and go later", async ({
  page,
  context,
}) => {
  const { chat } = await openFixture(page, ({ step }) => (step === 0 ? [{ call: book }, { call: transfer }] : "Done"));
  await chat.say("go");
  await chat.button("Decline").waitFor();
  const reconnect = await goOffline(context);
  await chat.button("Approve").click();
  await chat.button("Decline").click();
  await expectCount(chat.log.getByText("Your answer will be sent automatically.")).toBe(2);
  for (const name of ["Deny", "Submit"]) expect(await chat.button(name).isDisabled()).toBe(true);
  await reconnect();
  await expectText(chat.log).toMatch(/Done$/);
  await expectText(chat.log).toMatch(/Done: Transfer/);
  expect(await page.evaluate(() => window.seen.calls)).toEqual(["transfer"]);
});

test("a message that Stop withdrew can be sent again, once", async ({ page }) => {
  const { chat } = await openFixture(page, (turn) => (turn.text === "go" ? { call: wait } : echo(turn)));
  await chat.say("go");
  await expectText(chat.log).toContain("Running: Wait…");
  await chat.say("next");
  await expectText(chat.log).toMatch(/next\s+Queued$/);
  await chat.stop.click();
  await expectText(chat.log).toMatch(/next\s+Not sent\s+Send again$/);
  await chat.button("Send again").dblclick();
  await expectText(chat.log).toMatch(/next\s+Not sent\s+next\s+Heard next$/);
  await page.reload();
  await expectText(chat.log).toMatch(/next\s+Not sent\s+next\s+Heard next$/);
});

test("New conversation keeps an unsent message, which goes where it was written", async ({ page, context }) => {
  const { chat } = await openFixture(page, echo);
  await chat.say("one");
  await expectText(chat.log).toContain("Heard one");
  const reconnect = await goOffline(context);
  await chat.say("two");
  await chat.panel.getByRole("button", { name: "New conversation" }).click();
  await expectText(chat.log).toBe("Welcome");
  await reconnect();
  await chat.panel.getByRole("button", { name: "Conversations" }).click();
  await chat.panel.getByRole("button", { name: /^one/ }).click();
  await expectText(chat.log).toMatch(/two\s+Heard two$/);
});

test("typing renders nothing in the conversation", async ({ page }) => {
  const { chat } = await openFixture(page, echo);
  await page.evaluate(() => {
    window.renders = 0;
    // The conversation draws this part again whenever it renders.
    const components = { JumpToEnd: () => void window.renders++ };
    window.configure(() => ({ provider: { components } }));
  });
  await chat.say("one");
  await chat.button("Regenerate").waitFor();
  await page.evaluate(async () => void (await window.overlay.whenIdle()));
  const before = await page.evaluate(() => window.renders);
  await chat.field.pressSequentially("a draft");
  await chat.field.press("Home");
  await chat.field.pressSequentially("not ");
  expect(await chat.field.inputValue()).toBe("not a draft");
  expect(before).toBeGreaterThan(0);
  expect(await page.evaluate(() => window.renders)).toBe(before);
});
