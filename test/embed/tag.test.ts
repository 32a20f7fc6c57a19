import { expect } from "vitest";
import { expectCount, expectText, test } from "../browser/browser.js";
import { startSite, visit } from "./site.js";

test.for([
  ["strings", "{broken"],
  ["strings", "null"],
  ["strings", "[1]"],
  ["strings", '{"open":7,"title":{},"send":null,"callStatus":"x","cause":{"unreachable":[]}}'],
  ["strings", '{"locale":"en_US"}'],
  ["server", "http://"],
  ["server", "chat.example"],
  ["credentials", "true"],
  ["color", "red; display: none"],
  ["position", "top"],
])("data-%s=%j is named in the console, and the chat works", async ([name, value], { page }) => {
  const warnings = [];
  page.on("console", (line) => line.type() === "warning" && warnings.push(line.text()));
  const chat = await visit(page, await startSite({ attributes: `data-${name}='${value}'` }));
  await chat.say("call cart.read");
  await expectText(chat.log).toMatch(/Done: Cart read\s+Result: \[\]/);
  expect(warnings).toEqual([expect.stringContaining(name)]);
});

test("an inline chat fills its target with no bubble, and follows that through a change of page", async ({ page }) => {
  const site = await startSite({ attributes: 'data-layout="inline" data-target="#help"' });
  site.html = (tag) => `${tag}<main><div id="help"></div></main>`;
  const chat = await visit(page, site);
  await page.locator("#help").evaluate(({ style }) => (style.height = "400px"));
  await chat.field.fill("hello");
  await chat.field.press("Enter");
  await expectText(chat.log).toContain("Heard hello");
  expect([(await page.locator("#help .sc-panel").boundingBox()).height, await chat.bubble.count()]).toEqual([400, 0]);
  await page.locator("#help").evaluate((box) => box.replaceWith(box.cloneNode(true)));
  await expectText(page.locator("#help").getByRole("log")).toContain("Heard hello");
  expect(await page.locator("sidecall-chat").count()).toBe(1);
});

test("a page has its suggestions, and the list beside the chat", async ({ page }) => {
  const chat = await visit(page, await startSite({ attributes: `data-layout="page" data-suggestions='["hello"]'` }));
  await chat.button("hello").click();
  await expectText(chat.log).toContain("Heard hello");
  await expectText(page.getByRole("navigation")).toContain("hello");
});

test("empty and odd attributes do no harm", async ({ page }) => {
  const empty = "server agent title strings color position credentials".split(" ").map((name) => `data-${name}`);
  const attributes = `${empty.join(" ")} data-locale="x_" data-image-origins="%, " data-suggestions="[{}]" data-props="1" data-base-prefix="/no"`;
  const chat = await visit(page, await startSite({ attributes }));
  await chat.say("hello");
  await expectText(chat.log).toContain("Heard hello");
});

test("data-attachments leaves out the button for files", async ({ page }) => {
  const chat = await visit(page, await startSite({ attributes: 'data-attachments="false"' }));
  await chat.bubble.click();
  await chat.field.waitFor();
  await expectCount(page.getByRole("button", { name: "Attach files" })).toBe(0);
});

test("one word of the site's own leaves the rest of its table Turkish", async ({ page }) => {
  const attributes = `data-locale="tr" data-strings='{"callStatus":{"failed":"{} olmadı"}}'`;
  const site = await startSite({ attributes });
  site.html = (tag) => `<meta charset="utf-8">${tag}<script src="/page.js"></script>`;
  const chat = await visit(page, site);
  await page.evaluate('Sidecall.open(), Sidecall.send("call cart.read")');
  await expectText(chat.log).toContain("Yapıldı: Cart read");
});

test.for([
  ["", "ltr", "right"],
  ["", "rtl", "left"],
  ["left", "rtl", "left"],
  ["right", "rtl", "right"],
  ["left", "ltr", "left"],
])("data-position=%j in a %s page is on the %s", async ([position, dir, side], { page }) => {
  const chat = await visit(page, await startSite({ attributes: `data-position="${position}"` }));
  await chat.bubble.click();
  await chat.field.waitFor();
  await page.evaluate((dir) => Object.assign(document, { dir }) && 0, dir);
  for (const part of [chat.bubble, chat.panel]) {
    const { x, width } = await part.boundingBox();
    expect(side === "left" ? x : 1_280 - x - width).toBe(20);
  }
});

test.for([
  ['data-layout="sidebar"', "400px"],
  ['data-layout="sidebar" data-make-room="false"', "0px"],
  ['data-layout="page"', "0px"],
])("on the left, %s touches the edge and pads the page by %s", async ([attributes, padding], { page }) => {
  const chat = await visit(page, await startSite({ attributes: `data-position="left" ${attributes}` }));
  await page.evaluate("document.body.style.margin = 0, Sidecall.open()");
  await chat.field.waitFor();
  await expect.poll(async () => (await page.locator(".sc-panel").boundingBox()).x).toBe(0);
  await expect.poll(() => page.evaluate("getComputedStyle(document.documentElement).paddingLeft")).toBe(padding);
});
