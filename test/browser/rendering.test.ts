import { expect, onTestFinished } from "vitest";
import { expectCount, expectText, show, test } from "./browser.js";
import { openFixture } from "./fixture/site.js";

const nextFrames = (page) =>
  page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));

const said = (id, text, status = "complete") => ({ type: "message", id, role: "assistant", status, text });
const widget = (id, text, status = "complete", name = "Note") => ({
  type: "widget",
  id,
  name,
  status,
  props: { text },
});
const call = (id, status, more) => ({
  type: "tool",
  id,
  status,
  name: "pay",
  title: "Pay",
  mode: "frontend",
  input: {},
  ...more,
});

test("each state of a call reads as a sentence", async ({ page }) => {
  const { chat } = await openFixture(page);
  const sentences = {
    preparing: "Preparing Pay…",
    "awaiting-approval": "Pay needs your approval",
    requested: "Waiting for Pay…",
    executing: "Running: Pay…",
    succeeded: "Done: Pay",
    failed: "Failed: Pay",
    denied: "Not done: Pay",
    cancelled: "Not done: Pay",
    "timed-out": "Not done: Pay",
    "outcome-unknown": "May or may not be done: Pay",
  };
  await show(page, { items: Object.keys(sentences).map((status, index) => call(index + 1, status)) });
  expect(await chat.log.locator(".sc-sentence").allInnerTexts()).toEqual(Object.values(sentences));
  expect(await chat.log.getByRole("button").allInnerTexts()).toEqual(["Add a reason", "Deny", "Approve"]);
});

test("a call that may still be made says that it has not run yet, and why", async ({ page }) => {
  const { chat } = await openFixture(page);
  const items = ["new-message", "page-moved"].map((cancelCause, index) =>
    call(index + 1, "cancelled", { cancelCause }),
  );
  await show(page, { items });
  expect(await chat.log.locator("summary").allInnerTexts()).toEqual([
    "Pay has not run yet, because a new message came first",
    "Pay has not run yet, because the page changed",
  ]);
});

test("a card shows why it failed, and keeps its input and result behind a disclosure", async ({ page }) => {
  const { chat } = await openFixture(page);
  await show(page, {
    items: [call(1, "failed", { userMessage: "No funds" }), call(2, "succeeded", { input: { sum: 5 }, result: 0 })],
  });
  await expectText(chat.log).toMatch(/Failed: Pay\s+No funds\s+Done: Pay$/);
  await chat.log.getByText("Done: Pay").click();
  await expectText(chat.log).toMatch(/Input\s+Sum\s+5\s+Result\s+0/);
});

test("unknown, refused and interrupted widgets, and notices, each say what happened", async ({ page }) => {
  const { chat } = await openFixture(page);
  const notice = { type: "notice", id: 4, kind: "run-failed", text: "The model is busy.", errorId: "e1" };
  await show(page, {
    items: [widget(1, "", "complete", "Map"), widget(2, "bad", "failed"), widget(3, "Half", "interrupted"), notice],
  });
  expect((await chat.log.locator(".sc-item").allInnerTexts()).map((text) => text.replace(/\s+/g, " "))).toEqual([
    "This page cannot show Map.",
    "Note could not be shown.",
    "Half Stopped",
    "The assistant could not answer. Reference: e1",
  ]);
});

test("a notice of an unread file names it, in the chat's language", async ({ page }) => {
  const { chat } = await openFixture(page);
  await show(page, { items: [{ type: "notice", id: 1, kind: "attachment-unread", fileNames: ["a.pdf", "b.png"] }] });
  await expectText(chat.log).toMatch(/The assistant cannot read a.pdf and b.png, so it answered without.$/);
  await page.evaluate(() => window.configure(({ turkish }) => ({ provider: { strings: turkish } })));
  await expectText(chat.log).toMatch(/yanıt verdi: a.pdf ve b.png$/);
});

test("a widget that throws fails alone, and recovers on new props", async ({ page }) => {
  const { chat } = await openFixture(page);
  await show(page, { items: [widget(1, "Fine"), widget(2, "throw", "streaming")] });
  await expectText(chat.log).toMatch(/Fine\s+Note could not be shown.$/);
  await show(page, { items: [widget(1, "Fine"), widget(2, "throws no more")] });
  await expectText(chat.log).toMatch(/Fine\s+throws no more$/);
});

test("the working indicator shows only while nothing else shows progress", async ({ page }) => {
  const { chat } = await openFixture(page);
  const working = chat.log.getByRole("img", { name: "Working" });
  await show(page, { run: "running", items: [said(1, "", "streaming")] });
  expect(await working.count()).toBe(1);
  await show(page, { items: [said(1, "Hi", "streaming")] });
  expect(await working.count()).toBe(0);
});

test("a brief cut is not mentioned, and a long one is", async ({ context }) => {
  // A clock cannot be taken off a profile again.
  const page = await context.browser().newPage();
  onTestFinished(() => page.close());
  page.on("pageerror", (error) => expect.unreachable(error.stack));
  await page.clock.install({ time: 0 });
  const { chat } = await openFixture(page);
  await show(page, {});
  await page.clock.pauseAt(60_000);
  await show(page, { connection: "reconnecting" });
  await page.clock.runFor(1_000);
  await show(page, { connection: "live" });
  await show(page, { connection: "reconnecting" });
  await page.clock.runFor(1_000);
  expect(await chat.panel.getByRole("status").innerText()).toBe("");
  await page.clock.runFor(1_000);
  await expectText(chat.panel.getByRole("status")).toBe("Reconnecting…");
});

test("streaming after 1,000 items renders only the item that changed", async ({ page }) => {
  await openFixture(page);
  await show(page, {});
  const kinds = [(id) => said(id, "Some **text**"), (id) => widget(id, "Old"), (id) => call(id, "succeeded")];
  const history = Array.from({ length: 1_000 }, (_, index) => kinds[index % 3](index + 1));
  const counts = await page.evaluate(
    ([plain, last]) => {
      // Whatever renders an item reads its status, and an answer's buttons read its feedback.
      let reads = 0;
      const counted = ({ status, ...item }) =>
        Object.defineProperties(item, {
          status: { get: () => ++reads && status },
          feedback: { get: () => void ++reads },
        });
      const items = plain.map(counted);
      window.show({ items: [...items, last] });
      const readsAtMount = reads;
      window.seen.noteRenders.length = 0;
      for (let frame = 1; frame <= 50; frame++)
        window.show({ items: [...items, { ...last, props: { text: `${frame}` } }] });
      return { readsAtMount, laterReads: reads - readsAtMount, renders: window.seen.noteRenders.length };
    },
    [history, widget(1_001, "", "streaming")],
  );
  expect(counts.readsAtMount).toBeGreaterThanOrEqual(1_000);
  // StrictMode renders twice.
  expect(counts).toMatchObject({ laterReads: 0, renders: 50 * 2 });
});

test("the view follows the end, stays put for a reader who scrolls up, and follows again", async ({ page }) => {
  const { chat } = await openFixture(page);
  const grow = (lines) => show(page, { items: [widget(1, "Note"), said(2, "Line\n\n".repeat(lines), "streaming")] });
  const gap = () => chat.log.evaluate((log) => Math.round(log.scrollHeight - log.clientHeight - log.scrollTop));
  const top = () => chat.log.evaluate((log) => log.scrollTop);
  await grow(40);
  await expect.poll(gap).toBe(0);

  await chat.log.hover();
  await page.mouse.wheel(0, -30);
  await expect.poll(gap).toBe(30);
  const place = await top();
  await grow(60);
  await nextFrames(page);
  expect(await top()).toBe(place);

  await page.mouse.wheel(0, 5_000);
  await expect.poll(gap).toBe(0);
  await nextFrames(page);
  await grow(80);
  await expect.poll(gap).toBe(0);
  // A widget grows late, with no render of the chat.
  await chat.log.getByText("Note").evaluate((note) => note.style.setProperty("height", "300px"));
  await expect.poll(gap).toBe(0);

  await page.mouse.wheel(0, -200);
  await expect.poll(gap).toBe(200);
  await show(page, { outbox: [{ requestId: "1", text: "Mine", status: "sending" }] });
  await expect.poll(gap).toBe(0);
});

test("the page's styles stay out of the chat, and the chat's stay out of the page's widgets", async ({ page }) => {
  const { chat } = await openFixture(page);
  await show(page, { items: [said(1, "Words\n\n- Point"), widget(2, "Mine"), call(3, "awaiting-approval")] });
  const styleOf = (locator) =>
    locator.evaluate((element) => {
      const { color, fontSize, letterSpacing, textAlign, textTransform, listStyleType, marginTop } =
        getComputedStyle(element);
      return { color, fontSize, letterSpacing, textAlign, textTransform, listStyleType, marginTop };
    });
  const words = chat.log.getByText("Words");
  expect(await styleOf(words)).toMatchObject({
    color: "rgb(24, 24, 27)",
    fontSize: "15px",
    letterSpacing: "normal",
    textAlign: "start",
  });
  expect(await styleOf(chat.log.getByText("Point"))).toMatchObject({ listStyleType: "disc" });
  expect(await styleOf(chat.button("Approve"))).toMatchObject({ textTransform: "none" });
  expect(await styleOf(chat.log.getByText("Mine"))).toMatchObject({ color: "rgb(0, 0, 255)", marginTop: "0px" });
  await page.emulateMedia({ colorScheme: "dark" });
  expect(await styleOf(words)).toMatchObject({ color: "rgb(24, 24, 27)" });
  await page.evaluate(() => document.documentElement.style.setProperty("color-scheme", "light dark"));
  expect(await styleOf(words)).toMatchObject({ color: "rgb(242, 242, 243)" });
});

test("Enter sends, but not with Shift, and not to confirm an input method's candidate", async ({ page }) => {
  const { chat } = await openFixture(page);
  await chat.bubble.click();
  await chat.field.press("Enter");
  await chat.field.fill("にほん");
  await chat.field.dispatchEvent("keydown", { key: "Enter", isComposing: true });
  await chat.field.dispatchEvent("keydown", { key: "Escape", isComposing: true });
  // Safari's order.
  await chat.field.dispatchEvent("compositionend");
  await chat.field.dispatchEvent("keydown", { key: "Enter", keyCode: 229 });
  await chat.field.press("Shift+Enter");
  await chat.field.press("a");
  expect(await chat.field.inputValue()).toBe("にほん\na");
  await chat.field.press("Enter");
  await expectText(chat.log).toMatch(/^Welcome\s+にほん\na\s+Hello$/);
  expect(await chat.field.inputValue()).toBe("");
});

test("the keyboard opens and closes the panel, keeps the draft, and fires none of the page's shortcuts", async ({
  page,
}) => {
  const { chat } = await openFixture(page);
  await chat.bubble.press("Enter");
  await chat.field.waitFor();
  await page.evaluate(() => document.addEventListener("keydown", ({ key }) => window.seen.calls.push(key)));
  await page.keyboard.type("s/");
  await page.keyboard.press("Escape");
  await expectCount(chat.panel).toBe(0);
  expect(await page.evaluate(() => window.seen.calls)).toEqual([]);
  expect(await chat.bubble.evaluate((bubble) => bubble.matches(":focus"))).toBe(true);
  await page.keyboard.press("Enter");
  await page.keyboard.type("!");
  expect(await chat.field.inputValue()).toBe("s/!");
});

test("a table that grows long keeps its rows, in columns that line up and can be scrolled to", async ({ page }) => {
  const { chat } = await openFixture(page);
  const rowOf = (cells) => `| ${cells.join(" | ")} |\n`;
  const table = (rows) =>
    rowOf([..."ABCDEF"]) +
    rowOf(Array(6).fill("-")) +
    Array.from({ length: rows }, (_, row) => rowOf([row, "word ".repeat(row % 5), "c", "d", "e", "f"])).join("");
  for (const rows of [40, 300]) {
    await show(page, { items: [said(1, table(rows), "streaming")] });
    await expectCount(chat.log.getByRole("row")).toBe(rows + 1);
    const edges = await chat.log
      .locator("tr > :last-child")
      .evaluateAll((cells) => cells.map((cell) => Math.round(cell.getBoundingClientRect().right)));
    expect(new Set(edges).size).toBe(1);
    const reach = await chat.log
      .locator(".sc-table")
      .evaluate((box) => box.getBoundingClientRect().left + box.scrollWidth);
    expect(edges[0]).toBeLessThanOrEqual(reach + 1);
  }
  await expectCount(chat.log.locator(".sc-even")).toBe(1);
});
