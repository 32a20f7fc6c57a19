// After a tool navigates, the model's next step has the new page's tools and context, with no code from the app.
import { chromium } from "playwright-core";
import { afterAll, beforeAll, describe, expect } from "vitest";
import { ensureChromium } from "../../scripts/chromium.mjs";
import { expectText, holdPageTimers, test } from "./browser.js";
import { going, openSite } from "./routing/site.js";

const at = (name) => new RegExp(`moved, offered \\[${name}\\], sees ${name}\\.$`);

/** None of the client's waits for a page runs out, so each test passes only if the client has seen the page arrive. */
async function holdDeadlines(page) {
  for (const ms of [1_000, 2_000, 5_000, 10_000]) await holdPageTimers(page, ms);
}

test.for([
  ["data", "awaited", "/till"],
  ["data", "unawaited", "/till"],
  ["data", "awaited", "/lazy"],
  ["data", "unawaited", "/lazy"],
  ["data", "awaited", "/loader"],
  ["data", "unawaited", "/loader"],
  ["data", "awaited", "/suspends"],
  ["data", "awaited", "/fallback"],
  ["data", "late", "/suspends"],
  ["data hash", "awaited", "/lazy"],
  ["BrowserRouter", "unawaited", "/till"],
  ["BrowserRouter", "awaited", "/suspends"],
  ["BrowserRouter", "awaited", "/fallback"],
  ["BrowserRouter", "awaited", "/fetches"],
  ["BrowserRouter", "late", "/suspends"],
  ["HashRouter", "awaited", "/fallback"],
])("on the router %s, an %s navigate() to %s", async ([router, how, to], { page }) => {
  await holdDeadlines(page);
  const { chat } = await openSite(page, router, going(how, to));
  await chat.say("go");
  await expectText(chat.log).toMatch(at("till"));
});

test.for([
  ["data", "awaited", "/loader"],
  ["data", "unawaited", "/loader"],
  ["BrowserRouter", "awaited", "/till"],
  ["HashRouter", "awaited", "/till"],
])("on the router %s, an %s navigate(-1) to %s", async ([router, how, to], { page }) => {
  await holdDeadlines(page);
  const { chat, heading } = await openSite(page, router, going(how, -1));
  for (const [name, shown] of [
    [to, "till"],
    ["/", "home"],
  ]) {
    await page.getByRole("link", { name, exact: true }).click();
    await expectText(heading).toBe(shown);
  }
  await chat.say("go");
  await expectText(chat.log).toMatch(at("till"));
});

test("a tool that submits to a router's action waits for the page that it redirects to", async ({ page }) => {
  await holdDeadlines(page);
  const { chat } = await openSite(page, "data", going("submit", "/till"), "/order");
  await chat.say("go");
  await expectText(chat.log).toMatch(at("till"));
});

test("a page that registers nothing is answered for, without the last page's tools", async ({ page }) => {
  const { chat } = await openSite(page, "data", going("awaited", "/bare"));
  await chat.say("go");
  await expectText(chat.log).toMatch(/moved, offered \[\], sees undefined\.$/);
});

test.for([
  ["does not navigate", "nowhere", undefined],
  ["changes only the query", "awaited", "/?sort=price"],
])("a tool that %s waits for no page", async ([, how, to], { page }) => {
  await holdDeadlines(page);
  const { chat } = await openSite(page, "data", going(how, to));
  await chat.say("go");
  await expectText(chat.log).toMatch(at("home"));
});

test.for(["Turbo.visit()", "a link's click"])("with Turbo, %s", async (how, { page }) => {
  await holdDeadlines(page);
  const { chat, site } = await openSite(page, "Turbo", going(how, "/till"));
  await chat.say("go");
  await expectText(chat.log).toMatch(at("till"));
  expect(site.count("plain.js")).toBe(1);
});

/** Has a tool go back to a page that an ordinary link has left. Says whether that came from the back/forward cache. */
async function goBack(page, router) {
  await holdDeadlines(page);
  const { chat, site } = await openSite(page, router, going("history.back()"));
  await page.evaluate(() => Object.assign(window, { isFirstLoad: true }) && undefined);
  await page.goto(`${site.url}/till`);
  await chat.say("go");
  await expectText(page.locator("h1")).toBe("home");
  await expect.poll(() => chat.log.innerText().catch(String)).toMatch(at("home"));
  return page.evaluate(() => window.isFirstLoad === true);
}

describe.for(["data", "embed"])("a full page load, on the site with %s", (router) => {
  test.for(["location.href", "form.submit()", "a link's click"])("by %s", async (how, { page }) => {
    await holdDeadlines(page);
    const { chat } = await openSite(page, router, going(how, "/till"));
    await chat.say("go");
    await page.waitForURL("**/till");
    await expectText(chat.log).toMatch(at("till"));
  });

  test("by history.back()", async ({ page }) => {
    expect(await goBack(page, router)).toBe(false);
  });
});

test.for(["/lazy", "/fallback"])("a full page load of %s waits for the route", async (to, { page }) => {
  await holdDeadlines(page);
  const { chat } = await openSite(page, "data", going("location.href", to));
  await chat.say("go");
  await page.waitForURL(`**${to}`);
  await expectText(chat.log).toMatch(at("till"));
});

test("a read-only tool that loads another page keeps its call, which another tab would run again", async ({ page }) => {
  const script = ({ step }) => (step === 0 ? { call: "show", input: { how: "location.href", to: "/till" } } : "Done");
  // The page is gone before a slow handler's request for more time would be.
  await holdPageTimers(page, 500);
  const { chat, site } = await openSite(page, "data", script);
  await chat.say("go");
  await page.waitForURL("**/till");
  await expectText(chat.log).toMatch(/Done: Show\s+Done$/);
  expect(site.count("ClaimToolCall")).toBe(1);
});

describe("with the back/forward cache", () => {
  let browser: Awaited<ReturnType<typeof chromium.launch>>;
  beforeAll(async () => {
    const ignoreDefaultArgs = ["--disable-back-forward-cache"];
    browser = await chromium.launch({ executablePath: ensureChromium(), ignoreDefaultArgs });
  });
  afterAll(() => browser.close());

  test.for(["data", "embed"])("history.back(), on the site with %s", async (router) => {
    expect(await goBack(await browser.newPage(), router)).toBe(true);
  });
});
