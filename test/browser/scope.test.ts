// A call runs where it was meant.
import { expect } from "vitest";
import { chatIn, expectCount, expectText, stopPageClock, test } from "./browser.js";
import { pausedModel } from "./paused-model.js";
import { openSite } from "./routing/site.js";

const follow = (page, name) => page.getByRole("link", { name, exact: true }).click();

/** Makes one call, and says what came of it. */
const calling =
  (call, input = {}) =>
  ({ step, resultOf, notRunYet }) => {
    if (step === 0) return { call, input };
    return resultOf(call).ok ? "It ran." : `Not run yet: ${JSON.stringify(notRunYet(call))}`;
  };

/** Resolves once the model is writing the call, and the page has reserved it. */
async function startWriting(page, path, script) {
  const model = pausedModel(script);
  const opened = await openSite(page, "data", model, path);
  await Promise.all([page.waitForResponse("**/ReserveToolCall"), opened.chat.say("go")]);
  return { ...opened, model };
}

const drafting = calling("draft", { text: "Sorry" });

test.for([
  ["its URL", "/tickets/1", (page) => follow(page, "/tickets/2")],
  ["a declared scope", "/inbox", (page) => page.getByRole("button", { name: "Next ticket" }).click()],
])("one ticket's draft never lands in the editor of another, which differs by %s", async ([, path, move], { page }) => {
  const { chat, heading, model } = await startWriting(page, path, drafting);
  await move(page);
  await expectText(heading).toBe("Ticket 2: empty");
  model.finish();
  await expectText(chat.log).toContain('Not run yet: [{"text":"Sorry"}]');
  await expectCount(chat.call("draft", "cancelled")).toBe(1);
  expect(await heading.innerText()).toBe("Ticket 2: empty");
});

test("a draft lands if the user has come back to its ticket", async ({ page }) => {
  const { heading, model } = await startWriting(page, "/tickets/1", drafting);
  await follow(page, "/tickets/2");
  await follow(page, "/tickets/1");
  model.finish();
  await expectText(heading).toBe("Ticket 1: Sorry");
});

test("a draft waits for its ticket, while the URL is back and the router still shows the other", async ({ page }) => {
  const { chat, heading, model } = await startWriting(page, "/tickets/1", drafting);
  await follow(page, "/tickets/2");
  await expectText(heading).toBe("Ticket 2: empty");
  await page.evaluate(() => {
    window.tickets = { 1: new Promise((resolve) => Object.assign(window, { loadTicket: resolve })) };
  });
  await follow(page, "/tickets/1");
  await page.waitForURL("**/tickets/1");
  model.finish();
  await expectCount(chat.call("draft", "executing")).toBe(1);
  expect(await heading.innerText()).toBe("Ticket 2: empty");
  await page.evaluate(() => window.loadTicket());
  await expectText(heading).toBe("Ticket 1: Sorry");
});

test("another tab that still shows the ticket takes the call", async ({ page, context }) => {
  const { chat, site, heading, model } = await startWriting(page, "/tickets/1", drafting);
  const tab = await context.newPage();
  await tab.goto(`${site.url}/tickets/1`);
  await expectCount(chatIn(tab).call("draft", "preparing")).toBe(1);
  await follow(page, "/tickets/2");
  await expectText(heading).toBe("Ticket 2: empty");
  // However slow the other tab is, this one does not yet say that the page has moved.
  await stopPageClock(page);
  model.finish();
  await expectText(chat.log).toContain("It ran.");
  expect([await heading.innerText(), await tab.locator("h1").innerText()]).toEqual([
    "Ticket 2: empty",
    "Ticket 1: Sorry",
  ]);
});

test("a tool with a constant scope runs wherever the user has gone", async ({ page }) => {
  const { chat, site, heading, model } = await startWriting(page, "/", calling("save.anywhere"));
  await follow(page, "/till");
  await expectText(heading).toBe("till");
  model.finish();
  await expectText(chat.log).toContain("It ran.");
  expect(site.count("save")).toBe(1);
});

test("a call runs on the page on which it is approved", async ({ page }) => {
  const { chat, site, heading } = await openSite(page, "data", calling("save.approved"));
  await chat.say("go");
  await chat.button("Approve").waitFor();
  await follow(page, "/till");
  await expectText(heading).toBe("till");
  await chat.button("Approve").click();
  await expectText(chat.log).toContain("It ran.");
  expect([site.count("save"), site.count("ClaimToolCall")]).toEqual([1, 0]);
});

test.for(["awaited", "location.href"])("a move by the same step (%s) does not block a call", async (how, { page }) => {
  const calls = [{ call: "show", input: { how, to: "/till" } }, { call: "save" }];
  const script = ({ step, resultOf }) => (step === 0 ? calls : `Saved: ${resultOf("save").ok}`);
  const { chat, site, heading } = await openSite(page, "data", script);
  // The first call is read-only, and needs no claim. The second gets none until the page has moved.
  await page.route(/(Reserve|Claim)ToolCall/, (route) =>
    page.url().endsWith("/till") ? route.continue() : route.abort(),
  );
  await chat.say("go");
  await expectText(heading).toBe("till");
  await expectText(chat.log).toContain("Saved: true");
  expect(site.count("save")).toBe(1);
});
