import { expect } from "vitest";
import { expectCount, expectFocus, expectText, test } from "../browser/browser.js";
import { excelFile, paragraph, sheet, wordFile } from "../office-files.js";
import { startSite, visit } from "./site.js";

test("a page gives the composer a draft, a menu and a button before the chat has loaded", async ({ page }) => {
  const site = await startSite();
  site.script = `
    Sidecall.setDraft("About @Ann", { mentions: [{ type: "customer", id: "7", text: "@Ann" }] });
    Sidecall.registerMenu("#", [{ type: "order", id: "1042", label: "1042" }]);
    const button = Object.assign(document.createElement("button"), { textContent: "Order" });
    button.onclick = () => Sidecall.setDraft("About @Ann and #");
    window.removeButton = Sidecall.registerButton(button, { side: "end" });
  `;
  const chat = await visit(page, site);
  await chat.bubble.click();
  await expect.poll(() => chat.field.inputValue()).toBe("About @Ann");
  const order = page.getByRole("button", { name: "Order" });
  const background = () => order.evaluate((button) => getComputedStyle(button).backgroundColor);
  expect(await background()).toBe("rgba(0, 0, 0, 0)");
  await page.evaluate(() => {
    document.adoptedStyleSheets = [new CSSStyleSheet()];
    document.adoptedStyleSheets[0].insertRule("button { background: rgb(1, 2, 3) }");
  });
  expect(await background()).toBe("rgb(1, 2, 3)");
  await order.click();
  await expectFocus(chat.field).toBe(true);
  await page.getByRole("option", { name: "1042", selected: true }).waitFor();
  await chat.field.press("Enter");
  await chat.field.press("Enter");
  await expectText(chat.log).toContain("Heard About @Ann and #1042");
  await expectText(chat.log.locator(".sc-mention")).toBe("@Ann\n#1042");
  await page.evaluate(() => window.removeButton());
  await expectCount(page.getByRole("button", { name: "Order" })).toBe(0);
});

test("Word and Excel load when first needed under a strict policy, and a refusal is in the chat's language", async ({
  page,
}) => {
  const passages = [];
  const guards = [({ kind, text }) => void (kind === "attachment" && passages.push(text))];
  const site = await startSite({ attributes: 'data-locale="tr"', guards });
  await visit(page, site);
  await page.evaluate(() => window.Sidecall.open());
  const choose = async (name, buffer) =>
    page
      .locator("input[type=file]")
      .setInputFiles({ name, mimeType: "application/octet-stream", buffer: await buffer });
  const loaded = () => site.downloads.filter((name) => /files|word|excel/.test(name));

  await choose("IMG_1.HEIC", Buffer.from("\0\0\0\x18ftypheic"));
  await choose("a.pdf", Buffer.from("%PDF-1.7\n"));
  await expectText(page.getByRole("alert")).toMatch(/^HEIC görselleri okunamıyor.*\nBu asistan bu tür dosyaları/);
  expect(loaded()).toEqual(["embed-files.js"]);
  await choose("offer.docx", wordFile(paragraph("Çağrı")));
  await choose("sizes.xlsx", excelFile({ Sizes: sheet('<c r="B2"><v>42</v></c>') }));
  await expect.poll(() => passages.toSorted()).toEqual(["# Sheet: Sizes\nRow,B\n2,42", "Çağrı"]);
  expect(loaded()).toEqual(["embed-files.js", "embed-word.js", "embed-excel.js"]);
});
