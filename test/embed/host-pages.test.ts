import { buildSync } from "esbuild";
import { describe, expect, vi } from "vitest";
import { expectCount, expectFocus, expectText, openPhone, test } from "../browser/browser.js";
import { translate } from "../browser/translate.js";
import { startSite, visit } from "./site.js";

vi.setConfig({ testTimeout: 60_000 });

const [modalScript, modalCss] = buildSync({
  entryPoints: ["test/embed/modals.tsx"],
  bundle: true,
  minify: true,
  write: false,
  outdir: "unwritten",
}).outputFiles.map(({ text }) => text);

const noteScript = `Sidecall.registerWidget("Note", ({ status, sendAction }) => {
  const box = Object.assign(document.createElement("div"), { className: "note" });
  const like = Object.assign(document.createElement("button"), { textContent: "Like", onclick: () => sendAction("like", {}) });
  box.append(Object.assign(document.createElement("input"), { ariaLabel: "Note" }), like);
  return status === "complete" && box;
});`;

describe.for(["native", "radix", "bootstrap"])("over a %s modal", (kind) => {
  async function openSite(page) {
    const site = Object.assign(await startSite(), { policy: "", scripts: { "/modals.js": modalScript } });
    site.script = `${noteScript}
      Sidecall.registerTool("pay", () => seen.push("paid"));
      Sidecall.registerTool("navigate", () => openModal("${kind}"));`;
    site.html = (tag) => `<style>${modalCss} .note { color: rgb(1, 2, 3) } textarea { display: none !important }</style>
      <body>${tag}<script src="/modals.js"></script><script src="/page.js"></script>`;
    const chat = await visit(page, site);
    async function type(text) {
      await chat.field.click();
      await page.keyboard.type(`${text}\n`);
    }
    return { chat, type, street: page.locator("[aria-label=Street]:visible") };
  }

  test("the bubble, typing, Approve and a page's widget work, and the modal is left alone", async ({ page }) => {
    const { chat, type, street } = await openSite(page);
    await page.evaluate(`openModal("${kind}")`);
    await street.fill("High Street");
    await chat.bubble.click();
    await type("call pay");
    await chat.button("Approve").click();
    await expectText(chat.log).toContain("Done: Pay");
    await type("note");
    await page.getByLabel("Note").click();
    await page.keyboard.type("mine\n");
    await page.getByRole("button", { name: "Like" }).click();
    await expectText(chat.log).toContain("Heard like");
    expect(await page.getByLabel("Note").inputValue()).toBe("mine");
    expect(await page.locator(".note").evaluate((note) => getComputedStyle(note).color)).toBe("rgb(1, 2, 3)");
    expect(await chat.field.boundingBox()).toMatchObject({ x: expect.toSatisfy((x) => x > 860) });

    await page.getByLabel("Note").press("Escape");
    await expectCount(chat.field).toBe(0);
    await chat.bubble.press("Enter");
    await expectFocus(chat.field).toBe(true);
    await page.keyboard.press("Escape");
    await expectCount(chat.field).toBe(0);
    expect([await page.evaluate("seen"), await street.inputValue()]).toEqual([["paid"], "High Street"]);
  });

  test("a person goes on typing while a tool opens it, and after it closes", async ({ page }) => {
    const { chat, street } = await openSite(page);
    await chat.say("call navigate");
    await expectText(chat.log).toContain("Result");
    await expectCount(page.locator(".sc-mount sidecall-chat")).toBe(1);
    await expectFocus(chat.field).toBe(true);
    await page.keyboard.type("one");
    expect([await chat.field.inputValue(), await street.inputValue()]).toEqual(["one", ""]);
    await street.click();
    await page.keyboard.press("Escape");
    await expectCount(street).toBe(0);
    await chat.field.click();
    await page.keyboard.type(" two\n");
    await expectText(chat.log).toContain("Heard one two");
  });
});

test("a transform on the body, or a rule for unknown elements, moves and hides nothing", async ({ page }) => {
  const site = Object.assign(await startSite(), { policy: "" });
  const css = "body { transform: translateZ(0); height: 3000px } :not(:defined) { visibility: hidden; display: none }";
  site.html = (tag) => `<style>${css}</style><body>${tag}`;
  const chat = await visit(page, site);
  await page.evaluate("scrollTo(0, 500)");
  await expect.poll(() => chat.bubble.boundingBox()).toEqual({ x: 1_208, y: 728, width: 52, height: 52 });
  await chat.say("hello");
  await expectText(chat.log).toContain("Heard hello");
  expect(await chat.panel.boundingBox()).toMatchObject({ x: 860, y: 20 });
});

test("a page that takes the mouse, the clipboard and the wheel for itself leaves the chat its own", async ({
  page,
}) => {
  const site = await startSite();
  site.script = `for (const type of ["mousedown", "cut", "paste", "wheel"])
    addEventListener(type, (event) => event.target.matches("textarea") || event.preventDefault(), { passive: false });`;
  const chat = await visit(page, site);
  await chat.say("line\n\n".repeat(60));
  await chat.button("Regenerate").waitFor();
  await chat.field.blur();
  await chat.field.click();
  await page.keyboard.type("twice");
  for (const key of "axvv") await page.keyboard.press(`ControlOrMeta+${key}`);
  expect(await chat.field.inputValue()).toBe("twicetwice");
  const top = () => chat.log.evaluate((log) => log.scrollTop);
  await expect.poll(top).toBeGreaterThan(500);
  await chat.log.hover();
  await page.mouse.wheel(0, -50_000);
  await expect.poll(top).toBe(0);
});

test("the page sets the theme on any ancestor, and the z-index on the chat's element", async ({ page }) => {
  const site = Object.assign(await startSite(), { policy: "" });
  const css = "body { --sc-accent: rgb(1, 2, 3) } p { position: fixed; inset: 0; z-index: 99999 }";
  site.html = (tag) => `<style>${css}</style><p></p>${tag}`;
  const chat = await visit(page, site);
  const onTop = () => page.evaluate(() => document.elementFromPoint(1_230, 750).localName);
  expect(await chat.bubble.evaluate((bubble) => getComputedStyle(bubble).backgroundColor)).toBe("rgb(1, 2, 3)");
  expect(await onTop()).toBe("sidecall-chat");
  await page.addStyleTag({ content: "sidecall-chat { --sc-z-index: 5 }" });
  expect(await onTop()).toBe("p");
});

test.for(["ltr", "rtl"])("a %s page that is wider than the phone hides no button", async (dir, { context }) => {
  const page = await openPhone(context);
  const site = Object.assign(await startSite({ attributes: 'data-position="right"' }), { policy: "" });
  site.html = (tag) => `<html dir="${dir}"><meta name="viewport" content="width=device-width, initial-scale=1">
    <body style="width: 440px">Shop${tag}`;
  await visit(page, site);
  await expect.poll(() => page.evaluate(() => innerWidth)).toBeGreaterThan(400);
  const expectOnScreen = (name) =>
    expect
      .poll(() =>
        page.getByRole("button", { name }).evaluate((element) => {
          const { x, width } = element.getBoundingClientRect();
          return x >= visualViewport.offsetLeft && x + width <= visualViewport.offsetLeft + visualViewport.width;
        }),
      )
      .toBe(true);
  await expectOnScreen("Open");
  await page.evaluate("Sidecall.open()");
  for (const name of ["Send", "Close"]) await expectOnScreen(name);
});

test("no key reaches the page's shortcuts, from the press on the bubble onwards", async ({ page }) => {
  const site = await startSite();
  site.script = `${noteScript} window.keys = [];
    const hear = (event) => { keys.push(event.key); event.preventDefault() };
    document.addEventListener("keydown", hear);
    document.addEventListener("keydown", (event) => /^(Back|Arrow)/.test(event.key) && !event.target.closest(".note") && hear(event), true);`;
  const chat = await visit(page, site);
  const loading = new Promise((resolve) => page.route("**/embed-chat.js*", resolve));
  await chat.bubble.press("Space");
  const route = await loading;
  await page.keyboard.type("too early");
  await route.continue();
  await expectFocus(chat.field).toBe(true);
  await chat.say("note");
  for (const field of [chat.field, page.getByLabel("Note")]) {
    await field.fill("ab");
    for (const key of ["s", "ArrowLeft", "Backspace", "Delete"]) await page.keyboard.press(key);
    expect(await field.inputValue()).toBe("a");
  }
  await page.keyboard.press("Escape");
  await expectFocus(chat.bubble).toBe(true);
  await page.keyboard.press("/");
  expect(await page.evaluate("keys")).toEqual(["/"]);
});

test("an answer streams to its end while the browser translates it", async ({ page }) => {
  const chat = await visit(page, await startSite({ delayMs: 20 }));
  await chat.say(`some **bold** words ${"and more ".repeat(20)}at last`);
  const answer = chat.log.locator(".sc-markdown");
  await expect
    .poll(() => translate(page).then(() => answer.allInnerTexts()))
    .toEqual([`HEARD SOME BOLD WORDS ${"AND MORE ".repeat(20)}AT LAST`]);
  await chat.say("again");
  await expectText(chat.log).toMatch(/Heard again$/);
});
