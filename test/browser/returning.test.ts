// Pages that come back: by Back from the browser's cache, by a reload, or when their tab gets the focus.
import { chromium } from "playwright-core";
import { expect } from "vitest";
import { ensureChromium } from "../../scripts/chromium.mjs";
import { test as base, chatIn, expectText } from "./browser.js";
import { openFixture } from "./fixture/site.js";

// Playwright turns the back/forward cache off.
const test = base.extend({
  context: [
    // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's needs from this pattern
    async ({}, use) => {
      const args = ["background-networking", "component-update", "sync", "quic"].map((name) => `--disable-${name}`);
      const ignoreDefaultArgs = ["--disable-back-forward-cache"];
      const browser = await chromium.launch({ executablePath: ensureChromium(), args, ignoreDefaultArgs });
      const context = await browser.newContext({ reducedMotion: "reduce" });
      context.setDefaultTimeout(10_000);
      await context.newPage();
      await use(context);
      await browser.close();
    },
    { scope: "file" },
  ],
});

const echo = ({ text }) => `Heard ${text}`;

/** Playwright's locators do not follow a page out of the cache, so this speaks to the tab itself. */
async function tabOf(page) {
  const session = await page.context().newCDPSession(page);
  async function run(expression) {
    const { result } = await session.send("Runtime.evaluate", { expression, returnByValue: true, awaitPromise: true });
    return result.value;
  }
  return {
    run,
    expectShown: () =>
      expect.poll(() => run(`document.body.innerText + " " + document.querySelector("textarea")?.value`)),
    async back() {
      await run("history.back()");
      await expect.poll(() => run("window.shownOnReturn").catch(() => {})).toBeTypeOf("string");
    },
  };
}

/** Follows a link. If this page comes out of the cache, it notes what it shows before any of the chat's code has run. */
async function leave(page, url) {
  await page.evaluate(() => {
    const note = ({ persisted }) => persisted && Object.assign(window, { shownOnReturn: document.body.innerHTML });
    addEventListener("pageshow", note, { capture: true });
  });
  await page.goto(url);
}

async function chatAsFirstUser(page) {
  const { chat, site } = await openFixture(page, echo);
  await chat.say("private");
  await expectText(chat.log).toContain("Heard private");
  await chat.field.fill("private draft");
  const titlesOf = async (userId) =>
    (await site.sidecall.as({ userId }).listSessions({})).sessions.map(({ title }) => title);
  return { chat, site, titlesOf, tab: await tabOf(page) };
}

const send = (text) => `overlay.send("${text}").then(() => "sent", (error) => error.reason)`;

test("Back shows the same user their chat and draft, with what they said on the other page", async ({ page }) => {
  const { chat, site, tab, titlesOf } = await chatAsFirstUser(page);
  await leave(page, `${site.url}/till`);
  await expect.poll(() => chat.field.inputValue()).toBe("private draft");
  await page.evaluate(send("more"));
  await tab.back();
  await tab.expectShown().toMatch(/Heard private.*Heard more.*private draft$/s);
  expect([await tab.run(send("last")), await titlesOf("user")]).toEqual(["sent", ["private"]]);
});

test("Back to a page that had no chat finds the one that began on the next, and goes on with it", async ({ page }) => {
  const { chat, site } = await openFixture(page, echo);
  const tab = await tabOf(page);
  await leave(page, `${site.url}/till`);
  await chat.say("one");
  await expectText(chat.log).toContain("Heard one");
  await tab.back();
  await tab.expectShown().toContain("Heard one");
  await tab.run(send("two"));
  await tab.expectShown().toMatch(/Heard one.*Heard two/s);
});

test.for([
  ["signed out", { isSignedIn: false }, "unauthenticated"],
  ["given way to another", { userId: "next" }, "sent"],
])("Back shows nothing of a user who has %s, on a page with no chat", async ([, change, outcome], { page }) => {
  const { site, tab, titlesOf } = await chatAsFirstUser(page);
  await leave(page, `${site.url}/effect`);
  Object.assign(site, change);
  await tab.back();
  expect(await tab.run("shownOnReturn")).not.toContain("private");
  expect(await tab.run(send("hello"))).toBe(outcome);
  await tab.expectShown().toContain("hello");
  await tab.expectShown().not.toContain("private");
  const { sessions } = await site.sidecall.as({ userId: "user" }).listSessions({});
  const { session } = await site.sidecall.as({ userId: "user" }).getSession({ sessionId: sessions[0].id });
  expect([session.items.length, await titlesOf("next")]).toEqual([2, outcome === "sent" ? ["hello"] : []]);
});

test("a cached page whose token is still good stays shut once a later page has seen the sign-out", async ({ page }) => {
  const { chat, site, tab } = await chatAsFirstUser(page);
  site.isSignedIn = false;
  await leave(page, `${site.url}/till`);
  await expectText(chat.panel.getByRole("status")).toMatch(/^You are signed out/);
  site.isSignedIn = true;
  const sends = site.count("SendMessage");
  await tab.back();
  expect([await tab.run(send("hello")), site.count("SendMessage")]).toEqual(["unauthenticated", sends]);
  await tab.expectShown().not.toContain("private");
});

test("a tab that was left open clears when another sees a new user, and is the first user's again when they return", async ({
  page,
  context,
}) => {
  const { site, tab } = await chatAsFirstUser(page);
  const other = await context.newPage();
  site.userId = "next";
  await other.goto(site.url);
  await tab.expectShown().not.toContain("private");
  site.userId = "user";
  await other.reload();
  await tab.expectShown().toContain("Heard private");
});

test("a tab checks its user when it gets the focus, and asks nothing while it is left alone", async ({ page }) => {
  const { site, tab } = await chatAsFirstUser(page);
  const asked = site.count("GetUser");
  await page.clock.install();
  await page.clock.runFor(30_000);
  expect(site.count("GetUser")).toBe(asked);
  site.userId = "next";
  await tab.run(`dispatchEvent(new Event("focus"))`);
  await tab.expectShown().not.toContain("private");
});

test("a new tab starts on the latest conversation, and a reload stays on its own", async ({ page, context }) => {
  const { chat, site } = await chatAsFirstUser(page);
  const second = await context.newPage();
  await second.goto(site.url);
  const other = chatIn(second);
  await expectText(other.log).toContain("Heard private");
  await second.getByRole("button", { name: "New conversation" }).click();
  await other.say("elsewhere");
  await expectText(other.log).toContain("Heard elsewhere");
  await page.reload();
  await expectText(chat.log).toContain("Heard private");
  const third = await context.newPage();
  await third.goto(site.url);
  await expectText(chatIn(third).log).toContain("Heard elsewhere");
});

test("messages written offline in a new conversation outlast their tab, and go in order from the next", async ({
  page,
  context,
}) => {
  const { chat, site } = await openFixture(page, () => "");
  await expect.poll(() => page.evaluate(() => localStorage["fixture:user"])).toBeDefined();
  await page.route("**/chat/**", (route) => route.abort());
  for (const text of ["one", "two", "three"]) await chat.say(text);
  await page.reload();
  await expectText(chat.log).toBe("Welcome");
  await page.close();
  const next = await context.newPage();
  await next.goto(site.url);
  const texts = () =>
    next.evaluate(() =>
      window.overlay
        .getStore()
        .getState()
        .items.map(({ text }) => text),
    );
  await expect.poll(texts).toEqual(["one", "two", "three"]);
});

test("a first message from before any user was confirmed waits for Retry after a reload, with the draft", async ({
  page,
}) => {
  await page.route("**/chat/**", (route) => route.abort());
  const { chat, site } = await openFixture(page, echo);
  await chat.say("early");
  await expectText(chat.log).toMatch(/early\s+Not sent/);
  await chat.field.fill("typed");
  await page.unrouteAll();
  await page.reload();
  await expectText(chat.log).toMatch(/early\s+Not sent/);
  expect([await chat.field.inputValue(), site.count("SendMessage")]).toEqual(["typed", 0]);
  await chat.button("Retry").click();
  await expectText(chat.log).toContain("Heard early");
});

test.for([
  ["its author", "user", true],
  ["the next user", "next", false],
])("what is written after a sign-in has lapsed shows only to its author: %s", async ([, userId, isShown], { page }) => {
  const { chat, site, tab } = await chatAsFirstUser(page);
  site.isSignedIn = false;
  await page.reload();
  await chat.say("lapsed");
  await expectText(chat.log).toMatch(/lapsed\s+Not sent/);
  await chat.field.fill("lapsed draft");
  Object.assign(site, { isSignedIn: true, userId });
  await page.reload();
  expect(await tab.run(send("hello"))).toBe("sent");
  await tab.expectShown().toContain("Heard hello");
  const shown = await tab.run("JSON.stringify(overlay.getStore().getState())");
  expect([shown.includes('"lapsed"'), shown.includes("lapsed draft")]).toEqual([isShown, isShown]);
});
