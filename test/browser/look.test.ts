import { expect, vi } from "vitest";
import { violationsIn } from "./accessibility.js";
import { expectCount, expectFocus, expectText, show, test } from "./browser.js";
import { transfer } from "./fixture/contract.js";
import { openFixture } from "./fixture/site.js";

// Each test is a long story, and axe is slow.
vi.setConfig({ testTimeout: 90_000 });

const rich = `Some **text** and [a link](https://docs.example).

- [x] Done

| Wide | ${"cell".repeat(30)} |
| - | - |
| a | b |

\`\`\`js
const line = "${"long ".repeat(30)}";
\`\`\``;

const script = ({ text, step }) =>
  text === "pay" && step === 0
    ? { call: transfer, input: { sum: 5 } }
    : [{ reasoning: "Hm" }, rich, { source: { title: "Manual", url: "https://docs.example" } }];

test("each layout takes its place, and breaks no rule of axe's, light or dark, in either direction", async ({
  page,
}) => {
  const { chat } = await openFixture(page, script);
  const panel = page.locator(".sc-panel");
  await chat.say("show");
  await chat.button("Regenerate").waitFor();
  await chat.say("pay");
  await chat.button("Approve").waitFor();
  expect(await violationsIn(page)).toEqual([]);

  await page.evaluate(() => window.configure(() => ({ chat: { layout: "sidebar" } })));
  expect(await panel.boundingBox()).toEqual({ x: 880, y: 0, width: 400, height: 800 });
  const app = () => page.locator("#app").evaluate((each) => each.getBoundingClientRect().toJSON());
  expect((await app()).right).toBeLessThanOrEqual(880);
  await page.evaluate(() => {
    document.dir = "rtl";
    document.documentElement.style.colorScheme = "dark";
    window.configure(({ turkish }) => ({ provider: { strings: turkish }, chat: { layout: "sidebar" } }));
  });
  expect(await panel.boundingBox()).toMatchObject({ x: 0, width: 400 });
  expect((await app()).left).toBeGreaterThanOrEqual(400);
  expect((await chat.log.getByText("pay", { exact: true }).boundingBox()).x).toBeLessThan(40);
  await chat.button("Onayla").waitFor();
  expect(await violationsIn(page)).toEqual([]);

  await page.evaluate(() => window.configure(() => ({ chat: { layout: "sidebar", makeRoom: false } })));
  await expect.poll(async () => (await app()).left).toBeLessThan(400);
  await page.evaluate(() => window.configure(() => ({ chat: { layout: "sidebar" } })));
  await expect.poll(async () => (await app()).left).toBeGreaterThanOrEqual(400);
  await page.evaluate(() => window.overlay.close());
  await expect.poll(() => page.locator("html").getAttribute("style")).toBe("color-scheme: dark;");
  await page.evaluate(() => {
    Object.assign(document.getElementById("app").style, { height: "500px", width: "900px" });
    window.configure(() => ({ chat: { layout: "inline" } }));
  });
  await chat.button("Approve").waitFor();
  expect(await panel.boundingBox()).toMatchObject({ width: 900, height: 500 });
  await expectCount(page.getByRole("button", { name: /^(Open|Close)/ })).toBe(0);
  expect(await violationsIn(page)).toEqual([]);
});

test("a page has the list beside the chat, and folds it away when it is narrow", async ({ page }) => {
  const { chat } = await openFixture(page, ({ text }) => `Heard ${text}`);
  await page.evaluate(() => window.configure(() => ({ chat: { layout: "page", greeting: undefined } })));
  const list = page.getByRole("navigation", { name: "Conversations" });
  const toggle = page.getByRole("button", { name: "Conversations", exact: true });
  await expectText(chat.log).toBe("How can I help?");
  expect(await violationsIn(page)).toEqual([]);
  await chat.field.fill("first");
  await chat.field.press("Enter");
  await expectText(list).toContain("first");
  expect((await page.locator(".sc-panel").boundingBox()).height).toBe(800);

  await page.getByRole("button", { name: "New conversation" }).click();
  await expectText(chat.log).toBe("How can I help?");
  await list.getByRole("button", { name: /^first/ }).click();
  await expectText(chat.log).toContain("Heard first");
  await expectFocus(chat.field).toBe(true);
  expect(await violationsIn(page)).toEqual([]);
  await toggle.click();
  await expectCount(list).toBe(0);
  await toggle.click();
  await expectCount(list).toBe(1);

  await chat.field.fill("A draft");
  await page.setViewportSize({ width: 360, height: 700 });
  await expectCount(list).toBe(0);
  expect(await chat.field.inputValue()).toBe("A draft");
  await toggle.click();
  await list.getByRole("button", { name: /^first/ }).click();
  await expectCount(list).toBe(0);
});

test("an app's Button and Card take the theme, in the chat and outside it", async ({ page }) => {
  const { chat } = await openFixture(page);
  await page.evaluate(() => {
    document.body.style.setProperty("--sc-accent", "rgb(1, 2, 3)");
    window.configure(({ Button, Card }, h) => {
      const buttons = h(Button, { primary: true, className: "own" }, "Inside");
      return { chat: { greeting: h(Card, { buttons }, "Hello") } };
    });
    window.mountAlone(({ Button }, h) => h(Button, { primary: true, label: "Outside" }));
  });
  const colourOf = (name) =>
    page.getByRole("button", { name }).evaluate((each) => getComputedStyle(each).backgroundColor);
  await expect.poll(() => colourOf("Outside")).toBe("rgb(1, 2, 3)");
  await chat.say("hi");
  await expect.poll(() => colourOf("Inside")).toBe("rgb(1, 2, 3)");
  await expectCount(page.locator(".sc-card .own")).toBe(1);
  const said = chat.log.getByText("hi", { exact: true });
  await expect
    .poll(() => said.evaluate((each) => getComputedStyle(each).backgroundColor + getComputedStyle(each).color))
    .toBe("rgb(1, 2, 3)color(srgb 1 1 1)");
});

test("on a phone the panel keeps clear of the keyboard, and says when it is offline", async ({ page, context }) => {
  await page.setViewportSize({ width: 360, height: 700 });
  const { chat } = await openFixture(page);
  await chat.bubble.click();
  await chat.field.waitFor();
  // A desktop browser has no such keyboard. This is what one does to the visual viewport.
  await page.evaluate(() => {
    Object.defineProperties(visualViewport, { height: { value: 400 }, offsetTop: { value: 50 } });
    visualViewport.dispatchEvent(new Event("resize"));
  });
  expect(await chat.panel.boundingBox()).toEqual({ x: 0, y: 50, width: 360, height: 400 });
  try {
    await context.setOffline(true);
    await expectText(chat.panel.getByRole("status")).toBe("You are offline.");
  } finally {
    await context.setOffline(false);
  }
  await expectText(chat.panel.getByRole("status")).toBe("");
});

test("the end of the conversation stays in view when the window changes its width", async ({ page }) => {
  const { chat } = await openFixture(page, () => "A long answer. ".repeat(200));
  await chat.say("go");
  await chat.button("Regenerate").waitFor();
  const gap = () => chat.log.evaluate((each) => Math.round(each.scrollHeight - each.clientHeight - each.scrollTop));
  await expect.poll(gap).toBe(0);
  await page.setViewportSize({ width: 360, height: 800 });
  await expect.poll(async () => (await chat.panel.boundingBox()).width).toBe(360);
  await expect.poll(gap).toBe(0);
});

test("parts can be replaced or left out, and one that throws gives way to the plain one", async ({ page }) => {
  const { chat } = await openFixture(page, script);
  await page.evaluate(() =>
    window.configure(({ ToolCard }, h) => {
      const components = {
        Header: ({ children }) => h("p", null, "Own header", children),
        ThreadList: null,
        AnswerActions: null,
        CodeBlock: undefined,
        Highlighter: ({ code, language }) => h("mark", { title: language }, code),
        ToolCard(props) {
          if (props.item.status === "succeeded") throw new Error("deliberate");
          const isOwn = props.item.name === "transfer";
          return isOwn ? h("div", null, `Send ${props.item.input.sum}?`, props.buttons) : h(ToolCard, props);
        },
      };
      return { provider: { components }, chat: { attachments: false } };
    }),
  );
  await chat.say("pay");
  await expectText(chat.panel).toMatch(/^Own header.*Send 5\?/s);
  await chat.button("Approve").click();
  await expectText(chat.log.locator("pre mark[title=js]")).toContain("const line");
  await page.evaluate(() => document.styleSheets[0].insertRule("mark { color: rgb(1, 2, 3) }"));
  expect(await chat.log.locator("mark").evaluate((mark) => getComputedStyle(mark).color)).toBe("rgb(1, 2, 3)");
  await expectText(chat.log).toMatch(/Done: Transfer.*Manual/s);
  await expectCount(chat.panel.getByRole("button", { name: /Conversations|Attach files|Good answer/ })).toBe(0);
});

test("in a thread of 5,000 items, streaming and scrolling touch only what is near", async ({ page }) => {
  await openFixture(page);
  await show(page, {});
  const changes = await page.evaluate(() => {
    const said = (id, text, status = "complete") => {
      const role = id % 2 ? "user" : "assistant";
      return { type: "message", id, turnId: id % 2 ? id : id - 1, role, status, text };
    };
    const items = Array.from({ length: 4_999 }, (_, index) => said(index + 1, `Message **${index + 1}**`));
    const stream = (text) => window.show({ run: "running", items: [...items, said(5_000, text, "streaming")] });
    stream("word");
    const observer = new MutationObserver(() => {});
    const everything = { subtree: true, childList: true, characterData: true, attributes: true };
    observer.observe(document.querySelector(".sc-content"), everything);
    for (let frame = 2; frame <= 21; frame++) stream("word ".repeat(frame));
    return observer.takeRecords().length;
  });
  expect(changes).toBe(20);
  const log = page.locator(".sc-messages");
  const gap = () => log.evaluate((each) => Math.round(each.scrollHeight - each.clientHeight - each.scrollTop));
  const drawn = () =>
    log.evaluate(
      (each) =>
        [...each.querySelectorAll(".sc-item")].filter((item) => item.checkVisibility({ contentVisibilityAuto: true }))
          .length,
    );
  await expect.poll(gap).toBe(0);
  expect(await drawn()).toBeLessThan(500);
  await log.evaluate((each) => each.scrollTo(0, 0));
  await page.locator(".sc-jump button").click();
  await expect.poll(gap).toBe(0);
});
