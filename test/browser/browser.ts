import { type BrowserContext, chromium, type Locator, type Page } from "playwright-core";
import { test as base, expect, onTestFinished } from "vitest";
import { ensureLightChromium } from "../../scripts/chromium.mjs";

const quiet = ["background-networking", "component-update", "sync", "quic"].map((name) => `--disable-${name}`);

/** Gives pages an address that is not a secure context. */
const lanName = ["--host-resolver-rules=MAP shop.lan 127.0.0.1", "--no-proxy-server"];

/** Errors that a test causes on purpose carry this word. Failed requests are the client's to handle. */
const expectedError = /deliberate|Failed to load resource/;

/** Gives each test a new tab with empty storage, and fails it on any error in its pages. */
export const test = base.extend({
  // One for each file, since a new profile costs as much as a test.
  context: [
    // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's needs from this pattern
    async ({}, use) => {
      const browser = await chromium.launch({
        executablePath: ensureLightChromium(),
        args: [...quiet, ...lanName, "--no-first-run"],
      });
      const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, reducedMotion: "reduce" });
      context.setDefaultTimeout(10_000);
      // This tab keeps the window open between tests.
      await context.newPage();
      await use(context);
      await browser.close();
    },
    { scope: "file" },
  ],
  async page({ context }, use) {
    const errors = [];
    const onError = (event) => errors.push(event.error().stack);
    const onConsole = (line) => line.type() === "error" && !expectedError.test(line.text()) && errors.push(line.text());
    context.on("weberror", onError).on("console", onConsole);
    await use(await context.newPage());
    for (const page of context.pages().slice(1)) {
      if (page.url().startsWith("http")) await page.evaluate(() => window.isStorageBlocked || localStorage.clear());
      await page.close();
    }
    context.off("weberror", onError).off("console", onConsole);
    if (errors.length > 0) throw new Error(`The page had errors:\n${errors.join("\n")}`);
  },
});

/** Asserts on what a locator shows, waiting until it holds. */
export function expectText(locator: Locator) {
  return expect.poll(async () => (await locator.allInnerTexts()).join("\n"));
}

export function expectCount(locator: Locator) {
  return expect.poll(() => locator.count());
}

export function expectFocus(locator: Locator) {
  return expect.poll(() => locator.evaluate((element) => element.matches(":focus")));
}

/** Puts a state on the screen with no server behind it, and waits for the panel. */
export async function show(page: Page, state) {
  await page.evaluate((next) => window.show(next), state);
  await page.locator(".sc-panel").waitFor();
}

/** A tab in a new profile with a touch screen, which lays pages out as a phone does. */
export async function openPhone(context: BrowserContext) {
  const page = await context
    .browser()
    .newPage({ viewport: { width: 360, height: 700 }, isMobile: true, hasTouch: true, reducedMotion: "reduce" });
  page.setDefaultTimeout(10_000);
  page.on("pageerror", (error) => expect.unreachable(error.stack));
  onTestFinished(() => page.close());
  return page;
}

/** Headless tabs all count as visible. This gives one what a background tab has: the state, the event and no frames. */
export function setHidden(page: Page, hidden: boolean) {
  return page.evaluate((hidden) => {
    Object.defineProperties(document, {
      hidden: { value: hidden, configurable: true },
      visibilityState: { value: hidden ? "hidden" : "visible", configurable: true },
    });
    window.requestRealFrame ??= window.requestAnimationFrame;
    window.requestAnimationFrame = hidden ? () => 0 : window.requestRealFrame;
    document.dispatchEvent(new Event("visibilitychange", { bubbles: true }));
  }, hidden);
}

/**
 * Makes `Date.now` stand still in the page as it is now loaded, and gives a function that starts it again. Meanwhile
 * its client gives up on nothing: not on a stream's first update, a missing handler or a second click.
 */
export async function stopPageClock(page: Page) {
  await page.evaluate(() => {
    const now = Date.now();
    window.realNow = Date.now;
    Date.now = () => now;
  });
  return () => page.evaluate(() => void Object.assign(Date, { now: window.realNow }));
}

/** In this page and the next ones of its tab, a timer of exactly `ms` lasts until `window.expireTimers()`. */
export async function holdPageTimers(page: Page, ms: number) {
  const hold = (ms) => {
    const [set, clear, held] = [setTimeout, clearTimeout, new Map()];
    window.setTimeout = (callback, delay, ...args) => {
      if (delay !== ms) return set(callback, delay, ...args);
      const id = set(() => {}, 2 ** 31 - 1);
      held.set(id, () => callback(...args));
      return id;
    };
    window.clearTimeout = (id) => {
      held.delete(id);
      clear(id);
    };
    window.heldTimers = held;
    window.expireTimers = () => {
      for (const [id, run] of [...held]) if (held.delete(id)) run();
    };
  };
  await page.addInitScript(hold, ms);
  await page.evaluate(hold, ms);
}

/** Makes storage throw, as it does where a browser blocks it. */
export function blockStorage(page: Page) {
  return page.addInitScript(() => {
    const get = () => {
      throw new DOMException("Access is denied.", "SecurityError");
    };
    Object.defineProperties(window, {
      localStorage: { get },
      sessionStorage: { get },
      isStorageBlocked: { value: true },
    });
  });
}

/** Opens the same page with a copy of this tab's session storage, as "Duplicate tab" does. */
export async function duplicate(page: Page) {
  const [copy] = await Promise.all([page.waitForEvent("popup"), page.evaluate(() => void window.open(location.href))]);
  return copy;
}

/** One chat, as a person finds its parts. */
export function chatIn(scope: Page | Locator) {
  const field = scope.getByRole("textbox", { name: "Message" });
  const bubble = scope.getByRole("button", { name: /^Open / });
  return {
    field,
    bubble,
    panel: scope.getByRole("dialog"),
    log: scope.getByRole("log"),
    button: (name: string) => scope.getByRole("log").getByRole("button", { name, exact: true }),
    stop: scope.getByRole("button", { name: "Stop", exact: true }),
    call: (name: string, status: string) => scope.locator(`[data-tool="${name}"][data-status="${status}"]`),
    async say(text: string) {
      if ((await bubble.getAttribute("aria-expanded")) === "false") await bubble.click();
      await field.fill(text);
      await field.press("Enter");
    },
  };
}
