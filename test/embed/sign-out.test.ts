import { type Browser, chromium } from "playwright-core";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { ensureChromium } from "../../scripts/chromium.mjs";
import { chatIn, expectCount, expectText } from "../browser/browser.js";
import { startSite, tokenOf, visit } from "./site.js";

let browser: Browser;
beforeAll(async () => {
  browser = await chromium.launch({
    executablePath: ensureChromium(),
    ignoreDefaultArgs: ["--disable-back-forward-cache"],
    args: ["--disable-background-networking", "--disable-component-update"],
  });
});
afterAll(() => browser.close());

async function newTab() {
  const context = await browser.newContext({ reducedMotion: "reduce" });
  context.setDefaultTimeout(10_000);
  onTestFinished(() => context.close());
  return context.newPage();
}

/** `signIn` changes whom the site's next pages are for. `said` has each message that the server took, with its user. */
async function startSiteWith(credentials) {
  const said = [];
  const guards = [({ text }, { user }) => void said.push(`${user.userId.split(":")[0]}: ${text}`)];
  const byCookie = {
    authenticate: ({ headers }) => (headers.has("cookie") ? { userId: headers.get("cookie").slice(5) } : null),
    attributes: 'data-credentials="include"',
    listsPage: true,
  };
  const site = await startSite({ guards, ...(credentials === "cookie" && byCookie) });
  if (credentials === "cookie") site.apiKey = undefined;
  const html = site.html;
  // In the page itself, so that no cache gives the last user's.
  site.policy = "";
  async function signIn(userId, before = "") {
    const scripts = {
      token: userId ? `Sidecall.identify("${userId}", () => "${await tokenOf(userId)}")` : "Sidecall.identify(null)",
      cookie: `document.cookie = "user=${userId}; max-age=${userId ? 1_000 : 0}"`,
    };
    const marker = 'addEventListener("pageshow", (event) => (window.wasCached = event.persisted))';
    site.html = (tag) => html(`${tag}<script>${before}; ${scripts[credentials]}; ${marker}</script>`);
  }
  await signIn("ann");
  return { site, signIn, said };
}

async function annChats(page, site) {
  const chat = await visit(page, site);
  await chat.say("secret");
  await expectText(chat.log).toContain("Heard secret");
  await chat.field.fill("a private draft");
  return chat;
}

/** Playwright's locators do not work in a page that has come back from the cache. */
async function goBack(page) {
  const session = await page.context().newCDPSession(page);
  const run = async (code) =>
    (await session.send("Runtime.evaluate", { expression: code, awaitPromise: true, returnByValue: true })).result
      .value;
  await run("history.back()");
  await expect.poll(() => run('location.pathname === "/" && wasCached').catch(() => false)).toBe(true);
  const root = 'document.querySelector("sidecall-chat").shadowRoot';
  return { run, shown: () => run(`${root}.textContent + ${root}.querySelector("textarea")?.value`) };
}

const attempt = (text) => `Sidecall.send("${text}").then(() => "sent", (error) => error.reason)`;

describe.for(["token", "cookie"])("on a site that signs in by %s", (credentials) => {
  test("Back brings the same user's chat back, and it works", async () => {
    const [page, { site, said }] = [await newTab(), await startSiteWith(credentials)];
    await annChats(page, site);
    await visit(page, site, "/next");
    const { run, shown } = await goBack(page);
    await expect.poll(shown).toMatch(/Heard secret.*a private draft/s);
    expect([await run(attempt("again")), said.at(-1)]).toEqual(["sent", "ann: again"]);
  });

  describe.for([
    ["a sign-out", undefined, ""],
    ["a sign-out that clears storage", undefined, "localStorage.clear()"],
    ["another user's sign-in", "bob", ""],
  ])("after %s", ([, next, before]) => {
    test.for([true, false])("Back shows and sends nothing of the last user's (chatted: %s)", async (hasChatted) => {
      const [page, { site, signIn, said }] = [await newTab(), await startSiteWith(credentials)];
      await (hasChatted ? annChats(page, site) : visit(page, site));
      await signIn(next, before);
      await visit(page, site, "/next");
      const { run, shown } = await goBack(page);
      expect(await shown()).not.toMatch(/secret|private/);
      await run("Sidecall.open()");
      const isBobs = next && credentials === "cookie";
      expect(await run(attempt("hello"))).toBe(isBobs ? "sent" : "unauthenticated");
      await expect.poll(shown).toContain("hello");
      expect(await shown()).not.toMatch(/secret|private/);
      expect(said.filter((line) => line.endsWith("hello"))).toEqual(isBobs ? ["bob: hello"] : []);
    });
  });
});

test.for([
  ["token", undefined],
  ["token", "bob"],
  ["cookie", undefined],
])("a tab that is left open hears of a change of %s to %s", async ([credentials, next]) => {
  const [page, { site, signIn, said }] = [await newTab(), await startSiteWith(credentials)];
  const chat = await annChats(page, site);
  await signIn(next);
  const other = await page.context().newPage();
  await visit(other, site);
  if (!next) await other.evaluate("Sidecall.identify(null)");
  await expectText(chat.log).toBe("How can I help?");
  expect(await chat.field.inputValue()).toBe("");

  // A single-page app names its user again at each route.
  if (credentials === "token") await page.evaluate(`Sidecall.identify("ann", () => "${await tokenOf("ann")}")`);
  expect(await page.evaluate(attempt("hello"))).toBe("unauthenticated");
  expect(said).toEqual(["ann: secret"]);

  await signIn("ann");
  await other.reload();
  await other.evaluate("Sidecall.open()");
  await chatIn(other).say("again");
  await expectText(chatIn(other).log).toContain("Heard again");
  expect([await page.evaluate(attempt("back")), said.at(-1)]).toEqual(["sent", "ann: back"]);
});

test("a chat that began on a later page is there after Back", async () => {
  const [page, { site }] = [await newTab(), await startSiteWith("token")];
  await visit(page, site);
  const chat = await visit(page, site, "/next");
  await chat.say("later");
  await expectText(chat.log).toContain("Heard later");
  await expect.poll((await goBack(page)).shown).toContain("Heard later");
});

test("whoever comes after a sign-out does not find what the visitor said before signing in", async () => {
  const [page, { site, signIn }] = [await newTab(), await startSiteWith("token")];
  await signIn(undefined);
  await annChats(page, site);
  for (const userId of ["ann", undefined]) {
    await signIn(userId);
    await page.reload();
  }
  await chatIn(page).bubble.click();
  await page.getByRole("button", { name: "Conversations" }).click();
  await expectCount(page.getByText("No conversations yet")).toBe(1);
});
