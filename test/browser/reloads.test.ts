import { expect } from "vitest";
import { chatIn, expectCount, expectText, holdPageTimers, test } from "./browser.js";
import { look, transfer, wait, work } from "./fixture/contract.js";
import { calling, openFixture } from "./fixture/site.js";
import { pausedModel } from "./paused-model.js";

/** Sends a message, and resolves when it has led to a request of this name, which is held up. */
async function sayUntil({ chat, site }, name) {
  const held = site.hold(name);
  await chat.say("go");
  return held;
}

test("after a reload before its claim is granted, a call runs once, and its neighbours are as they were", async ({
  page,
}) => {
  const calls = [{ call: wait }, { call: work }, { call: transfer }];
  const { chat, site } = await openFixture(page, ({ step }) => (step === 0 ? calls : "Done"));
  await page.route("**/ReserveToolCall", (route) => route.abort());
  await sayUntil({ chat, site }, "ClaimToolCall");
  await expectCount(chat.call("wait", "executing")).toBe(1);
  await page.reload();
  site.finishWaiting();
  await expectCount(chat.call("work", "succeeded")).toBe(1);
  await chat.button("Approve").click();
  await expectText(chat.log).toMatch(/Done: Wait\s+Done: Work\s+Done: Transfer\s+Done$/);
  expect([site.waits, site.count("effect"), await page.evaluate(() => window.seen.calls)]).toEqual([
    1,
    1,
    ["transfer"],
  ]);
});

test.for([
  ["leaving the site", false],
  ["closing its tab", true],
])("after %s while the model writes a reserved call, the next page runs it once", async ([, closes], { page }) => {
  const model = pausedModel(calling(work));
  const { chat, site } = await openFixture(page, model);
  await Promise.all([page.waitForResponse("**/ReserveToolCall"), chat.say("go")]);
  // The step ends while there is no page, and so with the reservation standing unless the last page has let it go.
  await (closes ? page.close() : page.goto("about:blank"));
  await expect.poll(() => site.count("ReleaseToolCall")).toBeGreaterThan(0);
  model.finish();
  const next = closes ? await page.context().newPage() : page;
  await next.goto(site.url);
  await expectText(chatIn(next).log).toMatch(/Done: Work\s+Result: worked$/);
  expect(site.count("effect")).toBe(1);
});

test("after a reload, a call that the model is still writing runs once", async ({ page }) => {
  const model = pausedModel(calling(work));
  const { chat, site } = await openFixture(page, model);
  await Promise.all([page.waitForResponse("**/ReserveToolCall"), chat.say("go")]);
  await page.reload();
  await expectCount(chat.call("work", "preparing")).toBe(1);
  model.finish();
  await expectText(chat.log).toMatch(/Done: Work\s+Result: worked$/);
  expect(site.count("effect")).toBe(1);
});

test.for([
  ["has an unknown outcome", work, /May or may not be done: Work\s.*\s+Result: none$/, 1],
  ["runs again if it is read-only", look, /Done: Look\s+Result: worked$/, 2],
])("after a reload while its handler runs, a call %s", async ([, tool, shown, effects], { page }) => {
  const { chat, site } = await openFixture(page, calling(tool));
  await sayUntil({ chat, site }, "effect");
  // Leaving rejects the handler's request, which the old page must not take for its result unless it stays for 5 s.
  await holdPageTimers(page, 5_000);
  await page.reload();
  await expectCount(chat.call(tool.name, "executing")).toBe(1);
  await site.skip(60_000);
  await expectText(chat.log).toMatch(shown);
  expect(site.count("effect")).toBe(effects);
});

test.for([
  ["never arrived", false],
  ["arrived, but was not acknowledged", true],
])("after a reload, a result that %s is sent again and counts once", async ([, arrives], { page }) => {
  const { chat, site } = await openFixture(page, calling(work));
  const { response, pass } = await sayUntil({ chat, site }, "SubmitToolResult");
  if (arrives) {
    response.cork();
    response.end = () => {};
    pass();
    await expectCount(chat.call("work", "succeeded")).toBe(1);
  }
  expect(await page.evaluate(() => Object.keys(localStorage).join())).toContain(":outbox:");
  // The page that is going would otherwise try again, as soon as leaving cuts its request.
  await page.evaluate(() => void Object.assign(window, { fetch: () => new Promise(() => {}) }));
  await page.reload();
  await expectText(chat.log).toMatch(/go\s+Done: Work\s+Result: worked$/);
  await expect.poll(() => page.evaluate(() => Object.keys(localStorage).join())).not.toContain(":outbox:");
  expect([site.count("effect"), site.offered.length]).toEqual([1, 2]);
});
