import { expect, vi } from "vitest";
import { violationsIn } from "../browser/accessibility.js";
import { expectCount, expectText, test } from "../browser/browser.js";
import { openFixture } from "../browser/fixture/site.js";
import { startSite, visit } from "./site.js";

vi.setConfig({ testTimeout: 60_000 });

const setLang = (page, lang: string) =>
  page.evaluate((lang) => Object.assign(document.documentElement, { lang }).lang, lang);

/** Resolves when such a file is asked for, to the function that lets it come. */
async function holdFile(page, pattern: RegExp) {
  let onAsked: (release: () => Promise<void>) => void;
  const asked = new Promise((resolve) => {
    onAsked = resolve;
  });
  await page.route(pattern, (route) => onAsked(() => route.continue()));
  return { asked };
}

test("the embed speaks the page's language, downloads only that, and shows no English first", async ({ page }) => {
  const site = await startSite();
  site.html = (tag) => `<html lang="pt_BR"><title>Loja</title>${tag}`;
  const chat = await visit(page, site);
  const { asked } = await holdFile(page, /embed-portuguese/);
  const bubble = page.getByRole("button", { name: "Abrir Assistente" });
  await bubble.waitFor();
  expect(site.downloads).toEqual(["embed.js"]);
  await bubble.click();
  const release = await asked;
  await expectCount(chat.panel).toBe(0);
  await release();
  await page.getByRole("textbox", { name: "Mensagem" }).fill("rascunho");
  expect(await chat.panel.getAttribute("lang")).toBe("pt-BR");

  await setLang(page, "ar");
  await page.getByRole("button", { name: "فتح المساعد" }).waitFor();
  expect(await page.getByRole("textbox", { name: "الرسالة" }).inputValue()).toBe("rascunho");
  expect(await chat.panel.evaluate((panel) => getComputedStyle(panel).direction)).toBe("rtl");
  expect(site.downloads).toEqual(["embed.js", "embed-chat.js", "embed-portuguese.js", "embed-arabic.js"]);
});

test("in React, the bubble has its label at once, the panel waits, and `locale` beats the page", async ({ page }) => {
  const { chat } = await openFixture(page);
  await page.route("**/", async (route) => {
    const response = await route.fetch();
    await route.fulfill({ response, body: (await response.text()).replace("html>", 'html><html lang="ja">') });
  });
  const { asked } = await holdFile(page, /japanese/);
  await page.reload();
  await page.getByRole("button", { name: "アシスタントを開く" }).click();
  const release = await asked;
  await expectCount(chat.panel).toBe(0);
  await release();
  await page.getByRole("textbox", { name: "メッセージ" }).fill("こんにちは");
  await page.keyboard.press("Enter");
  await expectText(chat.log).toContain("Hello");

  await page.evaluate(() => window.configure(() => ({ provider: { locale: "ar-EG" } })));
  await page.getByRole("textbox", { name: "الرسالة" }).waitFor();
  expect(await violationsIn(page)).toEqual([]);
});
