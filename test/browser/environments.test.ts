import { expect } from "vitest";
import { blockStorage, chatIn, expectText, test } from "./browser.js";
import { readCount } from "./fixture/contract.js";
import { calling, openFixture, whenRestored } from "./fixture/site.js";

const echo = ({ text }) => `Heard ${text}`;

/** The server has named the user by the time that they send, and then refuses their message. */
async function sendAsSignInEnds(page, chat, text) {
  await expect.poll(() => page.evaluate(() => Object.keys(sessionStorage).join())).toMatch(/user/);
  await page.route("**/SendMessage", (route) => route.fulfill({ status: 401 }));
  await chat.say(text);
  await chat.button("Retry").waitFor();
}

test("the overlay works on plain HTTP under a LAN name, with storage blocked", async ({ page }) => {
  await blockStorage(page);
  const { chat } = await openFixture(page, calling(readCount), { host: "shop.lan" });
  expect(await page.evaluate(() => isSecureContext)).toBe(false);
  await chat.say("go");
  await expectText(chat.log).toContain("Result: 0");
});

test("the next user of a browser sees nothing of the last one's conversation, and can chat", async ({ page }) => {
  const { chat, site } = await openFixture(page, echo);
  await chat.say("secret");
  await expectText(chat.log).toContain("Heard secret");
  site.userId = "next";
  await page.reload();
  await whenRestored(page);
  await chat.say("hello");
  await expectText(chat.log).toMatch(/^Welcome\s+hello\s+Heard hello$/);
});

test("nor an unsent one, if they first chat in another tab", async ({ page }) => {
  const { chat, site } = await openFixture(page, echo);
  await sendAsSignInEnds(page, chat, "secret");
  site.userId = "next";
  await page.unrouteAll();
  const other = await page.context().newPage();
  await other.goto(page.url());
  await whenRestored(other);
  await chatIn(other).say("hello");
  await expectText(chatIn(other).log).toContain("Heard hello");
  await other.close();
  await page.reload();
  await whenRestored(page);
  await chat.say("again");
  await expectText(chat.log).toContain("Heard again");
  await expectText(chat.log).not.toContain("secret");
});

test("nor do they see a first message that the last one left unsent", async ({ page }) => {
  const { chat, site } = await openFixture(page, echo);
  await sendAsSignInEnds(page, chat, "secret");
  site.userId = "next";
  await page.unrouteAll();
  await page.reload();
  await whenRestored(page);
  await chat.say("hello");
  await expectText(chat.log).toMatch(/^Welcome\s+hello\s+Heard hello$/);
});
