import { expect, vi } from "vitest";
import { violationsIn } from "./accessibility.js";
import { expectCount, expectFocus, expectText, openPhone, show, test } from "./browser.js";
import { book, note, transfer } from "./fixture/contract.js";
import { busyPage, openFixture } from "./fixture/site.js";

vi.setConfig({ testTimeout: 90_000 });

const echo = ({ text }) => `Heard ${text}`;

test("no transform, filter, containment or zoom around the chat moves it", async ({ page }) => {
  const { chat } = await openFixture(page, echo, { app: busyPage });
  await chat.say("one");
  const boxes = async () =>
    (await Promise.all([chat.bubble.boundingBox(), chat.panel.boundingBox()])).flatMap(Object.values).map(Math.round);
  const before = await boxes();
  await page.addStyleTag({ content: "body { height: 3000px } :root { scroll-behavior: auto !important }" });
  await page.evaluate(() => scrollTo(0, 500));
  for (const [selector, rule] of [
    ["body", "transform: translateZ(0)"],
    ["html", "will-change: transform"],
    ["#app", "filter: blur(0)"],
    ["#wrapper", "contain: strict"],
    ["#wrapper", "translate: 10px; overflow: hidden"],
    ["body", "zoom: 2"],
  ]) {
    const style = await page.addStyleTag({ content: `${selector} { ${rule} }` });
    await expect.poll(boxes, { message: rule }).toEqual(before);
    await chat.field.click();
    await style.evaluate((element) => element.remove());
  }
  // Otherwise the page's z-index counts again.
  await expectCount(page.locator(":popover-open")).toBe(0);
});

test.for(["ltr", "rtl"])("a %s page that is wider than the phone hides nothing", async (dir, { context }) => {
  const page = await openPhone(context);
  const { chat } = await openFixture(page, echo);
  await page.evaluate((dir) => {
    document.dir = dir;
    document.body.style.width = "440px";
  }, dir);
  await expect.poll(() => page.evaluate(() => innerWidth)).toBeGreaterThan(400);
  const isOnScreen = (locator) =>
    expect.poll(() =>
      locator.evaluate((element) => {
        const { left, right, bottom } = element.getBoundingClientRect();
        const { offsetLeft, offsetTop, width, height } = visualViewport;
        return left >= offsetLeft && right <= offsetLeft + width && bottom <= offsetTop + height;
      }),
    );
  await isOnScreen(chat.bubble).toBe(true);
  await page.evaluate(() => window.overlay.open());
  for (const name of ["Send", "Close", "Attach files"]) await isOnScreen(page.getByRole("button", { name })).toBe(true);
});

test("no key in any field of the chat reaches the page, and a widget hears its own", async ({ page }) => {
  const script = ({ step }) => (step === 0 ? [{ widget: note, props: { text: "Keep" } }, { call: book }] : "Done");
  const { chat } = await openFixture(page, script, { app: busyPage });
  await chat.say("go");
  await chat.log.getByRole("form").waitFor();
  await page.evaluate(() => {
    for (const type of ["keydown", "keypress", "keyup"]) {
      window.addEventListener(type, ({ key }) => window.site.seen.push(key));
      // A widget's handlers need the event to come down to them.
      const isWidget = (target) => target.closest(".sc-widget");
      document.addEventListener(type, ({ key, target }) => isWidget(target) || window.site.seen.push(key), true);
    }
  });
  await chat.button("Edit").click();
  for (const label of ["Edit", "Message", "Email", "Note"]) {
    const field = chat.panel.getByRole("textbox", { name: label });
    await field.fill("ab");
    for (const key of ["s", "ArrowLeft", "Backspace", "Delete", "Control+a"]) await page.keyboard.press(key);
    expect(await field.inputValue()).toBe("a");
  }
  await chat.log.press("ArrowUp");
  await page.keyboard.press("Escape");
  await expectCount(chat.panel).toBe(0);
  await page.keyboard.press("F2");
  expect(await page.evaluate(() => [...new Set(window.site.seen)])).toEqual([
    ...["s", "ArrowLeft", "Backspace", "Delete", "Control", "a"].map((key) => `widget ${key}`),
    "F2",
  ]);
});

test("on a phone Return makes a new line, and the panel keeps the focus until it closes", async ({ context }) => {
  const page = await openPhone(context);
  const { chat } = await openFixture(page, echo, { app: busyPage });
  await chat.bubble.tap();
  await expectFocus(chat.field).toBe(true);
  await page.keyboard.type("one\ntwo");
  expect(await chat.field.inputValue()).toBe("one\ntwo");
  await chat.panel.getByRole("button", { name: "Send" }).tap();
  await expectText(chat.log).toContain("Heard one");

  const hasFocus = () => chat.panel.evaluate((panel) => panel.contains(document.activeElement));
  for (const key of ["Tab", "Shift+Tab"]) {
    const stops = new Set();
    for (let press = 0; press < 14; press++) {
      await page.keyboard.press(key);
      expect(await hasFocus()).toBe(true);
      stops.add(await page.evaluate(() => document.activeElement.ariaLabel));
    }
    expect([...stops]).toEqual(expect.arrayContaining(["Conversations", "Close", "Message"]));
  }
  await page.getByLabel("Search").focus();
  await expect.poll(hasFocus).toBe(true);
  await chat.button("Good answer").focus();
  await page.evaluate(() => window.site.open("radix"));
  await expectCount(page.locator(".sc-mount")).toBe(1);
  await expect.poll(hasFocus).toBe(true);
  expect(await violationsIn(page)).toEqual([]);
  await page.keyboard.press("Escape");
  await expectFocus(chat.bubble).toBe(true);
});

test("a waiting approval is two keys back from the composer, whatever comes after it", async ({ page }) => {
  const sources = ["a", "b", "c"].map((name) => ({ source: { title: name, url: `https://docs.example/${name}` } }));
  const { chat } = await openFixture(page, ({ step }) => (step === 0 ? [{ call: transfer }, ...sources] : "Done"));
  await chat.say("pay");
  await chat.button("Approve").waitFor();
  await expectCount(chat.log.getByRole("link")).toBe(3);
  for (const key of ["Shift+Tab", "Shift+Tab", "Enter"]) await page.keyboard.press(key);
  await expectText(chat.log).toContain("Done: Transfer");
});

test("relative links and sources go through the app's router, and no other does", async ({ page }) => {
  const tricks = ["//evil.example/a", "/\\evil.example", "/.//evil.example", "javascript:alert(1)", "/\t/evil.example"];
  const { chat } = await openFixture(
    page,
    () => [
      "[Boots](/boots?size=42) [Away](//other.example/a) [Trick](/.//evil.example)",
      { source: { title: "Returns", url: "/help/returns" } },
      { source: { url: "/help/sizes" } },
      ...tricks.map((url, index) => ({ source: { title: `Trick ${index}`, url } })),
    ],
    { app: busyPage },
  );
  await chat.say("go");
  await expectText(chat.log).toContain("Trick 4");
  const links = chat.log.getByRole("link");
  expect(
    await links.evaluateAll((all) => all.map((a) => [a.textContent.trim(), a.getAttribute("href"), a.target])),
  ).toEqual([
    ["Boots", "/boots?size=42", ""],
    ["Away", "//other.example/a", "_blank"],
    ["Returns", "/help/returns", ""],
    ["/help/sizes", "/help/sizes", ""],
  ]);
  await page.evaluate(() => window.site.seen.push("same page"));
  await links.getByText("Boots").click();
  await expectText(page.locator("h1")).toBe("At /boots");

  // A panel that fills the screen would hide the page that the link leads to.
  await page.setViewportSize({ width: 360, height: 700 });
  await page.locator("[aria-modal=true]").getByText("Returns").click();
  await expectText(page.locator("h1")).toBe("At /help/returns");
  await expectCount(chat.panel).toBe(0);
  expect(await page.evaluate(() => window.site.seen)).toEqual(["same page"]);
});

test("strings and a locale of the wrong kind are named in the console, and stay English", async ({ page }) => {
  const { chat } = await openFixture(page);
  const warning = page.waitForEvent("console", (line) => line.type() === "warning");
  await page.evaluate(() => {
    const strings = { open: 5, send: null, title: {}, cause: "x", callStatus: { failed: [] }, close: "Shut" };
    window.configure(() => ({ provider: { strings, locale: "en_US" } }));
  });
  expect((await warning).text()).toMatch(
    /strings.open, strings.title, strings.cause, strings.callStatus.failed, locale/,
  );
  const failed = { type: "tool", id: 1, status: "failed", name: "pay", title: "Pay", mode: "frontend", input: {} };
  await show(page, { items: [failed], error: "Slow down", cause: { kind: "rate-limited", retryTime: 1 } });
  await expectText(chat.panel).toMatch(/^Assistant.*Failed: Pay.*Too many requests. Try again after .*1970/s);
  await expectCount(chat.panel.getByRole("button", { name: /^(Send|Shut)$/ })).toBe(2);
  await page.evaluate(() => window.configure(() => ({ provider: { strings: null, components: null } })));
  await expectCount(chat.panel.getByRole("button", { name: "Close" })).toBe(1);
});

test("what is typed while the panel downloads neither closes it nor reaches the page", async ({ page }) => {
  const { chat } = await openFixture(page, echo);
  await page.evaluate("window.keys = []; document.addEventListener('keydown', ({ key }) => keys.push(key))");
  const download = new Promise((resolve) => void page.route("**/whole-panel*", resolve));
  await chat.bubble.click();
  await page.keyboard.type("hi there");
  await (await download).continue();
  await chat.field.waitFor();
  expect(await page.evaluate("keys")).toEqual([]);
});

test("the panel is loaded when it first opens, and if that fails it says so and can be tried again", async ({
  page,
}) => {
  const { chat, site } = await openFixture(page, echo);
  const loads = () => site.requests.filter(({ name }) => name.startsWith("whole-panel")).length;
  expect(loads()).toBe(0);
  await page.route("**/whole-panel*", (route) => route.abort());
  await chat.bubble.click();
  await expectText(page.getByRole("alert")).toContain("The chat could not be loaded.");
  await page.unrouteAll();
  await page.getByRole("button", { name: "Retry" }).click();
  await chat.say("one");
  await expectText(chat.log).toContain("Heard one");
  expect(loads()).toBe(1);
});
