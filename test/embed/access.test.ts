import { expect, onTestFinished, vi } from "vitest";
import { chatIn, expectCount, expectText, test } from "../browser/browser.js";
import { startSite, tokenOf, visit } from "./site.js";

const identifying = async (userId) => `Sidecall.identify("${userId}", async () => "${await tokenOf(userId)}");`;

/** One turn on a site whose script signs Ann in. `ann` is that script. */
async function annSays(page, text) {
  const site = await startSite();
  const ann = await identifying("ann");
  site.script = ann;
  const chat = await visit(page, site);
  await chat.say(text);
  await expectText(chat.log).toContain(`Heard ${text}`);
  return { site, chat, ann };
}

/** The server's windows are minutes and days on the clock, so a test must not straddle one's end. */
function stopClock() {
  vi.useFakeTimers({ toFake: ["Date"], now: new Date().setUTCHours(12, 0, 0, 0) });
  onTestFinished(vi.useRealTimers);
}

test("a page on another origin has its cart read, and the conversation follows the visitor", async ({ page }) => {
  const site = await startSite();
  const chat = await visit(page, site);
  await chat.bubble.waitFor();
  expect([site.calls, await page.evaluate(() => localStorage.length + sessionStorage.length)]).toEqual([[], 0]);
  await page.evaluate(() => localStorage.setItem("cart", '["boots"]'));
  await chat.say("call cart.read");
  await expectText(chat.log).toContain('Result: ["boots"]');

  await visit(page, site, "/another-page");
  await expectText(chat.log).toContain('Result: ["boots"]');
  await chat.say("again");
  await expectText(chat.log).toMatch(/boots.*Heard again$/s);
  expect(site.posts("SendMessage").map(({ request }) => request.headers.cookie)).toEqual([undefined, undefined]);

  // Another visitor, who has come by the session's id.
  await page.evaluate(() => localStorage.removeItem(Object.keys(localStorage).find((key) => key.endsWith(":secret"))));
  await page.reload();
  // It opens again a frame after the bubble shows, and a click meanwhile would close it.
  await chat.panel.waitFor();
  await chat.say("hello");
  await expectText(chat.log).toMatch(/^hello\s+Heard hello$/);
});

/** A tab whose errors are expected, with those that the embed has logged. */
async function loggingTab(context) {
  const page = await context.newPage();
  const logged = [];
  page.on("console", (line) => line.text().startsWith("Sidecall:") && logged.push(line.text()));
  onTestFinished(() => page.close());
  return { page, logged };
}

test.for([
  ["an origin that the key does not list", { isListed: false }, {}, "this key may not be used from http://127.0.0.1"],
  ["an unknown key", { isListed: false }, { apiKey: "pk_deliberate" }, "the key is not known"],
  ["a key that was copied from the manual", {}, { apiKey: "pk_%E2%80%A6…" }, "the key is not known"],
])("%s is named once, in the console and in the server's log", async ([, options, changes, cause], { context }) => {
  const { page, logged } = await loggingTab(context);
  const site = Object.assign(await startSite(options), changes);
  const chat = await visit(page, site);
  await chat.say("hello");
  await expectText(chat.log).toContain("Not sent");
  expect([logged, site.logged]).toEqual([[expect.stringContaining(cause)], [expect.stringContaining(cause)]]);
});

test("a page that has read its refusal still cannot send a request with no key", async ({ context }) => {
  const { page } = await loggingTab(context);
  const site = await startSite({ isListed: false, authenticate: () => ({ userId: "anyone" }) });
  await visit(page, site);
  const post = (headers, credentials) =>
    page.evaluate(
      ([url, init]) => fetch(url, init).then(({ status }) => status, String),
      [`${site.server}/assistant/sidecall.v1.SessionService/SendMessage`, { method: "POST", headers, credentials }],
    );
  const json = { "content-type": "application/json" };
  expect(await post({ ...json, "sidecall-key": site.apiKey })).toBe(403);
  expect(await post(json)).toMatch("Failed to fetch");
  expect(await post({ ...json, "sidecall-key": site.apiKey }, "include")).toMatch("Failed to fetch");
  expect(site.posts("SendMessage")).toHaveLength(1);
  expect(site.logged.at(-1)).toContain("add it to `cors.origins`");
});

test("revoking the key ends the stream, and the chat, the console and the log say so", async ({ context }) => {
  const { page, logged } = await loggingTab(context);
  const site = await startSite();
  const chat = await visit(page, site);
  await chat.say("hello");
  await expectText(chat.log).toContain("Heard hello");
  await site.revoke();
  const sentence = "You are signed out, or this chat is no longer available.";
  await expectText(chat.panel.getByRole("status")).toBe(sentence);
  await chat.say("more");
  await expectText(chat.log).toMatch(`more\n${sentence}`);
  expect([logged, site.logged]).toEqual([["Sidecall: the key has been revoked"], [expect.stringContaining("revoked")]]);
});

test("messages that are written offline in a new conversation go in order when the line is back", async ({ page }) => {
  const site = await startSite();
  const chat = await visit(page, site);
  const confirmed = page.waitForEvent("requestfinished", (request) => request.url().endsWith("GetUser"));
  await chat.bubble.click();
  await Promise.all([confirmed, chat.field.waitFor()]);
  await page.context().setOffline(true);
  onTestFinished(() => page.context().setOffline(false));
  for (const text of ["one", "two", "three"]) await chat.say(text);
  await expectCount(chat.log.locator(".sc-said")).toBe(3);
  await page.context().setOffline(false);
  await expectText(chat.log).toMatch(/Heard (one\s+two\s+)?three$/);
  expect(await chat.log.locator(".sc-said").allInnerTexts()).toEqual(["one", "two", "three"]);
});

test.for(["sk_deliberate", "mk_deliberate", ""])(
  "the key %j is refused with no request",
  async (apiKey, { context }) => {
    const page = await context.newPage();
    const site = Object.assign(await startSite(), { apiKey });
    const logged = page.waitForEvent("console", (line) => line.type() === "error" && line.text().includes("pk_"));
    const chat = await visit(page, site);
    expect((await logged).text()).toContain("must be a publishable key");
    await expect(page.evaluate(() => Sidecall.send("hello"))).rejects.toThrow("publishable");
    expect([site.calls, await chat.bubble.count()]).toEqual([[], 0]);
    await page.close();
  },
);

test("signing in, as another user, and out each show nothing of the last conversation", async ({ page }) => {
  const site = await startSite();
  const chat = await visit(page, site);
  const changes = {
    visitor: "",
    ann: await identifying("ann"),
    bob: await identifying("bob"),
    nobody: "Sidecall.identify(null)",
  };
  for (const [name, change] of Object.entries(changes)) {
    await page.evaluate(change);
    await expectText(chat.log).toBe(change ? "How can I help?" : "");
    if (change) expect(await chat.field.inputValue()).toBe("");
    await chat.say(name);
    await expectText(chat.log).toMatch(new RegExp(`^${name}\\s+Heard ${name}$`));
    await chat.field.fill("a draft");
  }
  await page.evaluate("Sidecall.identify(null)");
  await expectText(chat.log).toContain("Heard nobody");
});

test("a user's conversation survives page loads, and neither the next user nor a visitor sees it", async ({ page }) => {
  const { site, chat, ann } = await annSays(page, "secret");
  await page.reload();
  await expectText(chat.log).toContain("Heard secret");

  // A page that learns late who is signed in.
  site.script = "";
  await page.reload();
  await chat.bubble.click();
  await expectText(chat.log).toBe("How can I help?");
  await page.evaluate(ann);
  await expectText(chat.log).toContain("Heard secret");

  site.script = await identifying("bob");
  await page.reload();
  await chat.panel.waitFor();
  await chat.say("hello");
  await expectText(chat.log).toMatch(/^hello\s+Heard hello$/);
});

test("identifying the same user again leaves a running tool and the draft alone", async ({ page }) => {
  const site = await startSite();
  const ann = await identifying("ann");
  site.script = `${ann} Sidecall.registerTool("navigate", () => new Promise((resolve) => (window.arrive = resolve)));`;
  const chat = await visit(page, site);
  await chat.say("call navigate");
  await expect.poll(() => page.evaluate("typeof arrive")).toBe("function");
  await chat.field.fill("a draft");
  await page.evaluate(`${ann} arrive("there")`);
  await expectText(chat.log).toContain('Result: "there"');
  expect(await chat.field.inputValue()).toBe("a draft");
});

test("what a user sends just before another signs in is not sent as the other", async ({ page }) => {
  const site = await startSite();
  site.script = await identifying("ann");
  const chat = await visit(page, site);
  const sending = `{ const sent = Sidecall.send("private"); ${await identifying("bob")} sent }`;
  await expect(page.evaluate(sending)).rejects.toThrow("no longer signed in");
  await chat.say("hello");
  await expectText(chat.log).toMatch(/^hello\s+Heard hello$/);
});

test("a user with no token for a moment is not taken for the visitor, and keeps the conversation", async ({ page }) => {
  const { site, chat } = await annSays(page, "one");
  await page.evaluate('Sidecall.identify("ann", () => undefined)');
  await chat.say("two");
  await expectText(chat.log).toMatch(/two\s+You are signed out/);
  await page.evaluate(site.script);
  await expectText(chat.log).toMatch(/^one\s+Heard one\s+two\s+Heard two$/);
});

test("a token that comes late brings the user's conversation back", async ({ page }) => {
  const { site, chat, ann } = await annSays(page, "one");
  site.script = 'Sidecall.identify("ann", () => undefined)';
  await page.reload();
  await expectText(chat.panel.getByRole("status")).toMatch(/^You are signed out/);
  await page.evaluate(ann);
  await expectText(chat.log).toContain("Heard one");
  await expectCount(chat.panel.getByRole("status").locator("div")).toBe(0);
});

test("a token with no user id is an error, and not the visitor", async ({ page }) => {
  await visit(page, await startSite());
  await expect(page.evaluate('Sidecall.identify(undefined, () => "token")')).rejects.toThrow("needs a user id");
});

test("with no key, neither of its headers is sent", async ({ page }) => {
  const site = await startSite({ authenticate: () => ({ userId: "ann" }) });
  await page.route(`${site.server}/`, (route) =>
    route.fulfill({ contentType: "text/html", body: '<script src="/assistant/embed.js"></script>' }),
  );
  await page.goto(site.server);
  const chat = chatIn(page);
  await chat.say("hello");
  await expectText(chat.log).toContain("Heard hello");
  expect(site.calls.flatMap(({ request }) => Object.keys(request.headers)).join()).not.toMatch(
    /sidecall|authorization/,
  );
});

test("a rate limit is a sentence that says when the message will go, and it is not tried before", async ({ page }) => {
  stopClock();
  const site = await startSite({ limits: { user: { messagesPerMinute: 1 } } });
  const chat = await visit(page, site);
  await chat.say("one");
  await expectText(chat.log).toContain("Heard one");
  await chat.say("two");
  await expectText(chat.log).toMatch(/Too many requests\. This will be sent after \d+:\d\d:\d\d/);
  expect(site.posts("SendMessage")).toHaveLength(2);
});

test("a spent budget is told in the page's language, with the day on which to retry", async ({ page }) => {
  stopClock();
  const site = await startSite({ attributes: 'data-locale="tr"', limits: { user: { tokensPerDay: 15_000 } } });
  const chat = await visit(page, site);
  // The day has room for a step that reads this, but not for two.
  await page.evaluate(() => [Sidecall.open(), Sidecall.send(`call ${"x".repeat(14_000)}`)][1]);
  await expectText(chat.log).toMatch(/Günlük sınıra ulaşıldı\. .*\d\d:\d\d sonrasında yeniden deneyin\./);
});

test("a message that a guard blocks shows the guard's sentence", async ({ page }) => {
  const chat = await visit(page, await startSite({ guards: [() => ({ block: "Please leave out card numbers." })] }));
  await chat.say("4111");
  await expectText(chat.log.getByRole("alert")).toBe("Not sent: Please leave out card numbers.");
});

test("a stream that the server ends cleanly is opened again, and nothing is said", async ({ page }) => {
  const site = await startSite();
  const chat = await visit(page, site);
  const headers = { "content-type": "application/connect+json", "access-control-allow-origin": site.url };
  await page.route("**/Subscribe", (route) => route.fulfill({ headers, body: "\x02\0\0\0\x02{}" }), { times: 2 });
  await chat.say("hello");
  await expectText(chat.log).toContain("Heard hello");
  await expectCount(chat.panel.getByRole("status").locator("div")).toBe(0);
});
