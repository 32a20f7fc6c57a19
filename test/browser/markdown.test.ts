import { expect } from "vitest";
import { violationsIn } from "./accessibility.js";
import { expectCount, expectFocus, expectText, show, test } from "./browser.js";
import { diagramPage, openFixture, whenRestored } from "./fixture/site.js";

const base = { turnId: 1, status: "complete" };
const said = (id, text, more) => ({ ...base, type: "message", role: "assistant", id, text, ...more });
const source = (id, url, title, label) => ({ ...base, type: "source", id, url, title, label });

test("numbers lead to sources and footnotes, beside maths and coloured code", async ({ page }) => {
  const { chat } = await openFixture(page);
  await whenRestored(page);
  const rest = String.raw` and dry them.[^1.1][^1.2][^9.9] It takes a day.[^day]

$$
t = \frac{-b \pm \sqrt{b^2 - 4ac}}{2a} \quad \boxed{\sum_{i=1}^n \mathrm{d}x_i}
$$

~~~ts
// Waxes both.
const done = await Boots.wax("left", { coats: 2 });
~~~

[^day]: Or two, if \(h > 0.8\).`;
  await show(page, {
    items: [
      source(2, "/help/drying", "Drying", "1.1"),
      source(3, "", "Care leaflet", "1.2"),
      said(4, "Wax them", { citations: [{ sourceId: 5, start: 8, end: 8 }] }),
      source(5, "https://example.com/care", "Care"),
      said(6, rest, { continues: true }),
    ],
  });
  await expectText(chat.log.locator(".sc-markdown > p").first()).toMatch(
    /^Wax them\s*3\s+and dry them.\s*1\s*2 It takes a day.1$/,
  );
  const links = chat.log.locator(".sc-cite a");
  expect(await links.evaluateAll((all) => all.map((link) => [link.getAttribute("href"), link.title]))).toEqual([
    ["https://example.com/care", "Source 3: Care, example.com"],
    ["/help/drying", "Source 1: Drying"],
  ]);
  await expectCount(chat.log.locator("math")).toBe(2);
  await expectText(chat.log.locator("[data-token=comment]")).toContain("// Waxes both.");
  await chat.log.getByRole("button", { name: "Note 1" }).click();
  await expectFocus(chat.log.locator(".sc-footnote")).toBe(true);
  for (const colorScheme of ["light", "dark"]) {
    await page.evaluate(
      (scheme) => Object.assign(document.documentElement.style, { colorScheme: scheme }),
      colorScheme,
    );
    expect(await violationsIn(page)).toEqual([]);
  }
});

test("a fence's language is drawn by the app's component: Mermaid", async ({ page }) => {
  const fence = (language, code) => `\`\`\`${language}\n${code}\n\`\`\`\n`;
  const answer = fence("Mermaid", "graph LR; Wax --> Dry") + fence("mermaid", "no diagram") + fence("constructor", "x");
  const { chat } = await openFixture(page, () => answer, { app: diagramPage });
  await chat.say("draw");
  const diagram = chat.log.getByRole("img", { name: "graph LR" });
  await expect.poll(() => diagram.evaluate((image) => image.naturalWidth)).toBeGreaterThan(0);
  expect(decodeURIComponent(await diagram.getAttribute("src"))).toMatch(/Wax.*Dry/s);
  await expectText(chat.log.locator("pre")).toMatch(/^no diagram\s+x\s*$/);
});

test("a long Japanese cell does not squeeze the short ones beside it", async ({ page }) => {
  const { chat } = await openFixture(page);
  await whenRestored(page);
  await page.evaluate(() => Object.assign(document.documentElement, { lang: "ja" }) && 0);
  await show(page, { items: [said(1, `| 名前 | 説明 |\n| - | - |\n| チェルシー | ${"柔らかい革".repeat(20)} |`)] });
  const linesOf = (cell) => {
    const range = new Range();
    range.selectNodeContents(cell);
    return range.getClientRects().length;
  };
  await expect.poll(() => chat.log.locator("td").first().evaluate(linesOf)).toBe(1);
  expect(await chat.log.locator(".sc-table").evaluate((table) => table.scrollWidth - table.clientWidth)).toBe(0);
});

test("a table or formula that is too wide fades at its edge, until it is scrolled to its end", async ({ page }) => {
  const { chat } = await openFixture(page);
  await whenRestored(page);
  const table = (cell, count) => `${`| ${cell} `.repeat(count)}|\n${"| - ".repeat(count)}|`;
  const texts = [table("Wellington", 12), `$$${"x^2 + ".repeat(40)}1$$`, table("المنتجات", 12), table("Boot", 2)];
  await show(page, { items: texts.map((text, index) => said(index + 1, text)) });
  const boxes = chat.log.locator(".sc-table, .sc-maths");
  const fadesOf = (all) => all.map((box) => /left|right|none/.exec(getComputedStyle(box).maskImage)[0]).join();
  await expect.poll(() => boxes.evaluateAll(fadesOf)).toBe("right,right,left,none");
  await boxes.evaluateAll((all) => all.map((box, index) => box.scrollTo(index === 2 ? -9999 : 9999, 0)));
  await expect.poll(() => boxes.evaluateAll(fadesOf)).toBe("none,none,none,none");
});
