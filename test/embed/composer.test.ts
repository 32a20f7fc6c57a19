import { expect } from "vitest";
import { expectCount, expectFocus, expectText, test } from "../browser/browser.js";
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
  await page.getByRole("button", { name: "Order" }).click();
  await expectFocus(chat.field).toBe(true);
  await page.getByRole("option", { name: "1042", selected: true }).waitFor();
  await chat.field.press("Enter");
  await chat.field.press("Enter");
  await expectText(chat.log).toContain("Heard About @Ann and #1042");
  await expectText(chat.log.locator(".sc-mention")).toBe("@Ann\n#1042");
  await page.evaluate(() => window.removeButton());
  await expectCount(page.getByRole("button", { name: "Order" })).toBe(0);
});
