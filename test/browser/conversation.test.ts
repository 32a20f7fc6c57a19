import { scriptedModel } from "sidecall/testing";
import { expect } from "vitest";
import { call, finish, manualModel } from "../session/models.js";
import { chatIn, expectCount, expectText, test } from "./browser.js";
import { wait } from "./fixture/contract.js";
import { openFixture } from "./fixture/site.js";

const echo = ({ text }) => `Heard ${text}`;
const waitOnGo = (turn) => (turn.text === "go" && turn.step === 0 ? [{ call: wait, input: {} }] : echo(turn));

test("two overlays on one page share nothing, and one works in a shadow root", async ({ page }) => {
  const { chat } = await openFixture(page, echo);
  await page.evaluate(() => window.mountSecond());
  const second = chatIn(page.locator("#second"));
  await chat.say("one");
  await expectCount(second.panel).toBe(0);
  await second.say("two");
  await expectText(chat.log).toMatch(/^Welcome\s+one\s+Heard one$/);
  await expectText(second.log).toMatch(/^Welcome\s+two\s+Heard two$/);
  expect((await second.panel.boundingBox()).width).toBe(400);
  expect(await page.evaluate(() => document.adoptedStyleSheets.length)).toBe(1);
});

test("a page rendered on the server hydrates, and its remembered panel does not take the focus", async ({ page }) => {
  const { chat, site } = await openFixture(page, echo);
  await chat.say("one");
  await expectText(chat.log).toContain("Heard one");
  const html = await (await fetch(site.url)).text();
  expect(html).toContain("Switch page");
  expect(html).not.toContain("sc-");

  // Reading from a page counts as a person's gesture, so the page reports by itself.
  const tab = await page.context().newPage();
  await tab.addInitScript(() => {
    const report = () => document.querySelector(".sc-item") && console.info(`focus: ${document.activeElement.tagName}`);
    new MutationObserver(report).observe(document, { childList: true, subtree: true });
  });
  const reported = tab.waitForEvent("console", (message) => message.text().startsWith("focus"));
  await tab.goto(site.url);
  expect((await reported).text()).toBe("focus: BODY");
});

test("a widget that the model writes is drawn as its props stream", async ({ page }) => {
  const text = "A note in two pieces.";
  const model = manualModel();
  const { chat } = await openFixture(page, model);
  await chat.say("go");
  const request = await model.next();
  request.write(
    { type: "tool-input-start", id: "id", toolName: "show_Note" },
    { type: "tool-input-delta", id: "id", delta: '{"text":"A note' },
  );
  await expectText(chat.log.locator("[data-widget=Note][data-status=streaming]")).toBe("A note");
  request.end(call("show_Note", JSON.stringify({ text })), finish());
  await expectText(chat.log.locator("[data-widget=Note][data-status=complete]")).toBe(text);
  const renders = await page.evaluate(() => window.seen.noteRenders);
  const partial = renders.filter((render) => render.text && render.text !== text);
  expect(partial.length).toBeGreaterThan(0);
  expect(partial.every((render) => render.status === "streaming" && text.startsWith(render.text))).toBe(true);
});

test("HTML, script links and foreign images in an answer stay inert", async ({ page }) => {
  const answer =
    '<img src=x onerror="alert(1)"> <b>bold</b> [run](javascript:alert(1)) ![pixel](https://other.example/p.png)';
  const { chat } = await openFixture(page, () => answer);
  await chat.say("<i>mine</i>");
  await expectText(chat.log).toContain('<img src=x onerror="alert(1)"> <b>bold</b> run pixel');
  await expectText(chat.log).toContain("<i>mine</i>");
  await expectCount(chat.log.locator("img, b, i, a[href^=javascript]")).toBe(0);
});

test("reasoning is folded away until it is opened", async ({ page }) => {
  const { chat } = await openFixture(page, () => [{ reasoning: "Let me see" }, "Yes"]);
  await chat.say("go");
  await expectText(chat.log).toMatch(/Reasoning\s+Yes/);
  await chat.log.getByText("Reasoning").click();
  await expectText(chat.log).toMatch(/Let me see\s+Yes/);
});

test("a message sent during work is queued, and then answered", async ({ page }) => {
  const { chat, site } = await openFixture(page, waitOnGo);
  await chat.say("go");
  await expectText(chat.log).toContain("Running: Wait…");
  await chat.say("next");
  await expectText(chat.log).toMatch(/next\s+Queued$/);
  site.finishWaiting();
  await expectText(chat.log).toMatch(/next\s+Heard next$/);
});

test("a message that could not be sent can be retried or discarded", async ({ page }) => {
  const { chat, site } = await openFixture(page, echo);
  site.isSignedIn = false;
  await page.reload();
  await chat.say("one");
  await expectText(chat.log.getByRole("alert")).toContain("Not sent: ");
  await chat.button("Discard").click();
  await expectText(chat.log).toBe("Welcome");
  await chat.say("two");
  await chat.button("Retry").waitFor();
  site.isSignedIn = true;
  await chat.button("Retry").click();
  await expectText(chat.log).toMatch(/^Welcome\s+two\s+Heard two$/);
});

test("a new conversation starts empty", async ({ page }) => {
  const { chat } = await openFixture(page, echo);
  await chat.say("one");
  await expectText(chat.log).toContain("Heard one");
  await page.getByRole("button", { name: "New conversation" }).click();
  await expectText(chat.log).toBe("Welcome");
  await chat.say("two");
  await expectText(chat.log).toMatch(/^Welcome\s+two\s+Heard two$/);
});

test("earlier messages load above the reader, who stays in place", async ({ page }) => {
  const parts = Array.from({ length: 110 }, (_, index) => [{ reasoning: "Hm" }, `Part ${index}.`]).flat();
  const { chat } = await openFixture(page, () => parts);
  await chat.say("go");
  await expectText(chat.log).toContain("Part 109.");
  await expectCount(chat.stop).toBe(0);
  await page.reload();
  await chat.button("Show earlier messages").scrollIntoViewIfNeeded();
  const first = await chat.log.locator(".sc-item").first().elementHandle();
  const [count, { y }] = [await chat.log.locator(".sc-item").count(), await first.boundingBox()];
  await chat.button("Show earlier messages").click();
  await expectCount(chat.log.locator(".sc-item")).toBeGreaterThan(count);
  expect(Math.abs((await first.boundingBox()).y - y)).toBeLessThan(2);
});

test("a first message that was accepted just before a reload comes back with its answer", async ({ page }) => {
  const { chat } = await openFixture(page, echo);
  const stored = new Promise((resolve) =>
    page.route("**/SendMessage", (route) => resolve(route.fetch()), { times: 1 }),
  );
  await chat.say("one");
  await stored;
  await page.reload();
  await expectText(chat.log).toMatch(/^Welcome\s+one\s+Heard one$/);
});

test("a message that a reload cut off goes by itself from the next page", async ({ page }) => {
  const { chat } = await openFixture(page, echo);
  await chat.say("one");
  await expectText(chat.log).toContain("Heard one");
  const held = new Promise((resolve) => page.route("**/SendMessage", resolve, { times: 1 }));
  await chat.say("two");
  await held;
  await page.reload();
  await expectText(chat.log).toMatch(/^Welcome\s+one\s+Heard one\s+two\s+Heard two$/);
});

test("follow-ups show under the answer, outlast a reload, and go when one is chosen", async ({ page }) => {
  const helperModel = scriptedModel(({ text }) => (text.includes("42") ? "Thank you" : "Are they warm?\nIn size 42?"));
  const { chat } = await openFixture(page, echo, { agent: { helperModel } });
  await chat.say("boots");
  await chat.button("In size 42?").waitFor();
  await page.reload();
  await chat.button("In size 42?").click();
  await expectText(chat.log).toMatch(/Heard boots\s+In size 42\?\s+Heard In size 42\?\s+Thank you$/);
});
