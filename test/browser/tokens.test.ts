import { expect } from "vitest";
import { expectText, stopPageClock, test } from "./browser.js";
import { readCount, work } from "./fixture/contract.js";
import { calling, openFixture } from "./fixture/site.js";

test("state and a token that change after mount reach the handler and the next request, on one connection", async ({
  page,
}) => {
  const { chat, site } = await openFixture(page, calling(readCount));
  await stopPageClock(page);
  await chat.say("go");
  await expectText(chat.log).toContain("Result: 0");
  await page.getByRole("button", { name: "Count", exact: true }).click();
  await page.evaluate(() => Object.assign(window.auth, { token: "second" }));
  await chat.say("go");
  await expectText(chat.log).toContain("Result: 2");
  expect(site.tokensOf("SendMessage")).toEqual(["first", "second"]);
  expect(site.tokensOf("Subscribe")).toEqual(["first"]);
});

/** Runs a call, during which the site changes. */
async function changeDuringCall(page, change) {
  const { chat, site } = await openFixture(page, calling(work));
  await stopPageClock(page);
  const held = site.hold("effect");
  await chat.say("go");
  const { pass } = await held;
  Object.assign(site, change);
  pass();
  return { chat, site };
}

test("a token that expires between a call and its result is refreshed once", async ({ page }) => {
  const { chat, site } = await changeDuringCall(page, { expiredToken: "first", token: "second" });
  await expectText(chat.log).toContain("Result: worked");
  expect(site.tokensOf("SubmitToolResult")).toEqual(["first", "second"]);
  expect([site.count("token"), site.count("effect")]).toEqual([1, 1]);
});

test("a lasting refusal of a result is shown and not retried, and the result goes after signing in", async ({
  page,
}) => {
  const { chat, site } = await changeDuringCall(page, { isSignedIn: false });
  await expectText(chat.panel.getByRole("status")).toMatch(/^You are signed out/);
  site.isSignedIn = true;
  await page.reload();
  await expectText(chat.log).toContain("Result: worked");
  expect([site.count("token"), site.count("SubmitToolResult"), site.count("effect")]).toEqual([1, 3, 1]);
});
