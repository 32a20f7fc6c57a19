import { expect } from "vitest";
import { expectText, test } from "./browser.js";
import { openFixture } from "./fixture/site.js";

const echo = ({ text }) => `Heard ${text}`;

test("a draft stays with its conversation through a switch and a reload, and no other user sees it", async ({
  page,
}) => {
  const { chat, site } = await openFixture(page, echo);
  const press = (name) => chat.panel.getByRole("button", { name }).click();
  const expectDraft = () => expect.poll(() => chat.field.inputValue());
  await chat.say("one");
  await chat.field.fill("my secret");
  await expectText(chat.log).toContain("Heard one");
  await page.reload();
  await expectDraft().toBe("my secret");

  await press("New conversation");
  await expectDraft().toBe("");
  await chat.field.fill("for no thread");
  await page.reload();
  await expectDraft().toBe("for no thread");
  await press("Conversations");
  await press(/^one/);
  await expectDraft().toBe("my secret");

  // The next user signs in with no reset.
  site.userId = "next";
  const held = site.hold("GetUser");
  await page.reload();
  const { pass } = await held;
  expect(await chat.field.inputValue()).toBe("");
  pass();
  await expect.poll(() => page.evaluate(() => window.overlay.getStore().getState().sessionId)).toBeUndefined();
  expect(await chat.field.inputValue()).toBe("");
});

test("a list of threads that arrives after a sign-out is not shown", async ({ page }) => {
  const { chat, site } = await openFixture(page, echo);
  await chat.say("private");
  await expectText(chat.log).toContain("Heard private");
  const list = chat.panel.getByRole("navigation");
  await page.evaluate(async () => {
    const { overlay } = window;
    const { searchThreads } = overlay;
    const late = await searchThreads("");
    overlay.searchThreads = () => new Promise((resolve) => Object.assign(window, { arrive: () => resolve(late) }));
    window.signOut = () => Object.assign(overlay, { searchThreads }).reset();
  });
  await chat.panel.getByRole("button", { name: "Conversations" }).click();
  await list.getByRole("img", { name: "Working" }).waitFor();
  site.userId = "next";
  await page.evaluate(() => window.signOut());
  await list.waitFor({ state: "detached" });
  await chat.panel.getByRole("button", { name: "Conversations" }).click();
  await expectText(list).toMatch(/No conversations yet$/);
  await page.evaluate(async () => {
    window.arrive();
    for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
  });
  expect(await list.innerText()).toMatch(/No conversations yet$/);
});

test("a message that failed is not sent as the next user when the network is back", async ({ page, context }) => {
  const { chat, site } = await openFixture(page, echo);
  await chat.say("one");
  await expectText(chat.log).toContain("Heard one");
  await page.getByRole("button", { name: "New conversation" }).click();
  await context.setOffline(true);
  const failed = page.waitForEvent("requestfailed", (request) => request.url().endsWith("/SendMessage"));
  await chat.say("private");
  await failed;
  await expectText(chat.log).toContain("private");
  site.userId = "next";
  await context.setOffline(false);
  await expectText(chat.log).not.toMatch(/one|private/);
  await chat.say("hello");
  await expectText(chat.log).toMatch(/hello\s+Heard hello$/);
  const { sessions } = await site.sidecall.as({ userId: "next" }).listSessions({});
  expect(sessions.map(({ title }) => title)).toEqual(["hello"]);
});

test("a draft outlasts a route with no chat, but not a reset there", async ({ page }) => {
  const { chat } = await openFixture(page, echo);
  await chat.say("one");
  await expectText(chat.log).toContain("Heard one");
  await chat.field.fill("my secret");
  const stored = () => expect.poll(() => page.evaluate(() => JSON.stringify(sessionStorage)));
  await stored().toContain("my secret");
  await page.evaluate(() => window.unmount());
  await stored().toContain("my secret");
  await page.evaluate(() => window.overlay.reset());
  await stored().not.toContain("my secret");
});
