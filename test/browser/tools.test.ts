import { expect } from "vitest";
import { chatIn, expectCount, expectText, holdPageTimers, stopPageClock, test } from "./browser.js";
import { ask, hang, look, navigate, pay, readCount, transfer, work } from "./fixture/contract.js";
import { calling, openFixture } from "./fixture/site.js";
import { pausedModel } from "./paused-model.js";

const callsIn = (page) => page.evaluate(() => window.seen.calls);
const press = (page, name) => page.getByRole("button", { name }).click();

test("under StrictMode each call runs once, with the latest state, on one connection", async ({ page }) => {
  const { chat, site } = await openFixture(page, ({ step }) => (step < 3 ? [{ call: readCount, input: {} }] : "Done"));
  await stopPageClock(page);
  await press(page, "Count");
  await chat.say("go");
  await expectText(chat.log).toMatch(/Done$/);
  expect(await callsIn(page)).toEqual([1, 2, 3]);
  expect(site.count("Subscribe")).toBe(1);
});

test("two tabs both show a call, and one of them runs it", async ({ page, context }) => {
  const { chat, site } = await openFixture(page, (turn) => (turn.text === "hi" ? "Hello" : calling(readCount)(turn)));
  await chat.say("hi");
  await expectText(chat.log).toContain("Hello");
  const tab = await context.newPage();
  await tab.goto(site.url);
  await expectText(chatIn(tab).log).toContain("Hello");

  // The tab that sent the message has a head start, which here does not run out however slow its claim is.
  await holdPageTimers(page, 2_000);
  await tab.route("**/ReserveToolCall", (route) => route.abort());
  const claim = site.hold("ClaimToolCall");
  await chatIn(tab).say("go");
  await expect.poll(() => page.evaluate(() => window.heldTimers.size)).toBe(1);
  (await claim).pass();
  await expectText(chat.log).toMatch(/Done: Count read.*Result: 0/s);
  await expectText(chatIn(tab).log).toMatch(/Done: Count read.*Result: 0/s);
  expect([await callsIn(page), await callsIn(tab)]).toEqual([[], [0]]);
});

test("a call that is granted or reserved runs only in the tab that asked, though both show it", async ({
  page,
  context,
}) => {
  const calls = [{ call: work }, { call: look }];
  const model = pausedModel(({ text, step }) => (text === "hi" ? "Hello" : step === 0 ? calls : "Done"));
  const { chat, site } = await openFixture(page, model);
  await chat.say("hi");
  await expectText(chat.log).toContain("Hello");
  const tab = await context.newPage();
  await tab.goto(site.url);
  await expectText(chatIn(tab).log).toContain("Hello");
  const effects = [];
  page.on("request", (request) => request.url().endsWith("/effect") && effects.push(request));
  await holdPageTimers(page, 2_000);

  await Promise.all([tab.waitForResponse("**/ReserveToolCall"), chatIn(tab).say("go")]);
  model.finish();
  for (const { log } of [chat, chatIn(tab)]) await expectText(log).toMatch(/Done: Work\s+Done: Look\s+Done$/);
  expect([site.count("effect"), effects.length]).toEqual([2, 0]);
});

test("a reserved call whose step fails and is tried again has its effect once", async ({ page }) => {
  const model = pausedModel(calling(work));
  let attempts = 0;
  const cut = new TransformStream({ transform: (part, out) => part.type === "finish" || out.enqueue(part) });
  async function doStream(options) {
    const { stream } = await model.doStream(options);
    return { stream: ++attempts === 1 ? stream.pipeThrough(cut) : stream };
  }
  const { chat, site } = await openFixture(page, { ...model, doStream });
  await Promise.all([page.waitForResponse("**/ReserveToolCall"), chat.say("go")]);
  model.finish();
  await expectText(chat.log).toMatch(/^\S*\s*go\s+Done: Work\s+Result: worked$/);
  expect([attempts, site.count("effect")]).toEqual([3, 1]);
});

test("Stop cancels a reserved call, whose handler never runs", async ({ page }) => {
  const model = pausedModel((turn) => (turn.text === "go" ? { call: work } : "Hello"));
  const { chat, site } = await openFixture(page, model);
  await Promise.all([page.waitForResponse("**/ReserveToolCall"), chat.say("go")]);
  await chat.stop.click();
  await expectCount(chat.call("work", "cancelled")).toBe(1);
  model.finish();
  await chat.say("hi");
  await expectText(chat.log).toContain("Hello");
  expect(site.count("effect")).toBe(0);
});

test.for([
  ["by rendering another page", false],
  ["by setting location.href", true],
])("after a tool navigates %s, the model is offered the new page's tools", async ([, fullLoad], { page }) => {
  const { chat, site } = await openFixture(page, ({ step, resultOf }) => {
    if (step === 0) return [{ call: navigate, input: { fullLoad } }];
    return step === 1 ? [{ call: pay, input: {} }] : `Result: ${resultOf(pay).value}`;
  });
  // However long the next page takes to load, this one does not conclude that it is staying.
  await holdPageTimers(page, 5_000);
  await chat.say("go");
  await page.getByRole("heading", { name: "Till" }).waitFor();
  await expectText(chat.log).toMatch(/Done: Navigate.*Result: paid/s);
  const offered = site.offered.map((tools) => ["navigate", "pay"].filter((name) => name in tools));
  expect(offered).toEqual([["navigate"], ["pay"], ["pay"]]);
});

test("a tool's availability follows its component's state", async ({ page }) => {
  await openFixture(page);
  const reason = () =>
    page.evaluate(
      () => window.overlay.tools.manifest().tools.find(({ name }) => name === "count.read").unavailableReason,
    );
  expect(await reason()).toBe("");
  await page.getByRole("button", { name: "Count" }).click({ clickCount: 5 });
  await expect.poll(reason).toBe("the count is 5");
});

test("a tool declared inline runs, and is described as it was last rendered", async ({ page }) => {
  const { chat, site } = await openFixture(page, calling({ name: "shout" }, { word: "hey" }));
  await press(page, "Count");
  await chat.say("go");
  await expectText(chat.log).toContain("Result: HEY");
  expect(site.offered[0].shout).toBe("Shouts at 1");
});

test("Stop aborts a running handler, and the card says that its outcome is unknown", async ({ page }) => {
  const { chat } = await openFixture(page, calling(hang));
  await chat.say("go");
  await expectText(chat.log).toContain("Running: Hang…");
  await chat.stop.click();
  await expectText(chat.log).toContain("May or may not be done: Hang");
  expect(await callsIn(page)).toEqual(["aborted"]);
});

test("the approval card shows the whole input, and a double click sends one decision", async ({ page }) => {
  const memo = "word ".repeat(300).trim();
  const input = { to: { name: "Savings", tags: ["a", "b"] }, memo, urgent: false, reference: "", limit: null };
  const { chat } = await openFixture(page, calling(transfer, input));
  const decisions = [];
  page.on("request", (request) => request.url().endsWith("/DecideApproval") && decisions.push(request));
  await chat.say("go");
  await expectText(chat.log.locator("dl").first()).toBe(
    [
      "To",
      "Name",
      "Savings",
      "Tags",
      "a",
      "b",
      "Memo",
      memo,
      "Urgent",
      "No",
      "Reference",
      "(none)",
      "Limit",
      "(none)",
    ].join("\n"),
  );
  expect(await callsIn(page)).toEqual([]);
  await chat.button("Approve").dblclick();
  await expectText(chat.log).toContain("Result: 1");
  expect(decisions).toHaveLength(1);
  expect(await chat.panel.evaluate((panel) => panel.matches(":focus-within"))).toBe(true);
});

test("a decision that is refused says why, and can be tried again", async ({ page }) => {
  const { chat, site } = await openFixture(page, calling(transfer));
  await chat.say("go");
  await chat.button("Approve").waitFor();
  site.isSignedIn = false;
  await chat.button("Approve").click();
  await expectText(chat.panel.getByRole("status")).not.toBe("");
  site.isSignedIn = true;
  await chat.button("Retry").click();
  await expectText(chat.log).toContain("Result: 1");
  await expectText(chat.panel.getByRole("status")).toBe("");
});

test("a human tool's card follows its owner's state, keeps its own, and draws its answer", async ({ page }) => {
  const { chat } = await openFixture(page, calling(ask, { question: "Size" }));
  await chat.say("go");
  await chat.log.getByLabel("Size at 0").fill("42");
  await press(page, "Count");
  await chat.log.getByLabel("Size at 1").press("Enter");
  await expectText(chat.log).toMatch(/Answered 42.*Result: 42/s);
});

test("a question whose renderer has gone can be dismissed, or answered when it is back", async ({ page }) => {
  const { chat } = await openFixture(page, calling(ask, { question: "Size" }));
  await chat.say("go");
  await expectText(chat.log).toContain("Size at 0");
  await press(page, "Switch page");
  await expectText(chat.log).toContain("Ask cannot be answered here");
  await press(page, "Switch page");
  await expectText(chat.log).toContain("Size at 0");
  await press(page, "Switch page");
  await chat.button("Dismiss").click();
  await expectText(chat.log).toMatch(/Not done: Ask.*Result: none/s);
});

test("a renderer that throws gives way to the default card until its owner renders again", async ({ page }) => {
  const { chat } = await openFixture(page, calling(ask, { question: "throw" }));
  await chat.say("go");
  await expectCount(chat.button("Dismiss")).toBe(1);
  await press(page, "Count");
  await expectText(chat.log).toContain("throw at 1");
});

test("a renderer never sees input that failed validation", async ({ page }) => {
  const { chat } = await openFixture(page, calling(ask, { question: 7 }));
  await chat.say("go");
  await expectText(chat.log).toMatch(/Not done: Ask.*Result: none/s);
});

test("a call to a tool that does not exist says so", async ({ page }) => {
  const { chat } = await openFixture(page, calling({ name: "teleport" }));
  await chat.say("go");
  await expectText(chat.log).toMatch(/The assistant tried teleport, which is not available here.*Result: none/s);
});
