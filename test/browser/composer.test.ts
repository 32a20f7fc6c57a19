import { expect } from "vitest";
import { recordingModel } from "../session/models.js";
import { violationsIn } from "./accessibility.js";
import { expectCount, expectFocus, expectText, test } from "./browser.js";
import { openFixture } from "./fixture/site.js";

/** A search for "slow" never ends, and one for "bad" fails. */
function addMenus(page) {
  return page.evaluate(() => {
    const people = ["Ann Lee", "Anna Roy", "田中"].map((label, id) => ({
      type: "customer",
      id,
      label,
      description: "VIP",
    }));
    async function search(query) {
      if (query === "bad") throw new Error("deliberate");
      return query === "slow" ? new Promise(() => {}) : people.filter(({ label }) => label.startsWith(query));
    }
    const mention = () => window.overlay.setDraft(`${window.overlay.getStore().getState().draft}@`);
    window.configure(({ Button }, h) => ({
      chat: {
        menus: { "@": search, "/": [{ type: "command", id: "refund", label: "refund" }] },
        startButtons: h(Button, { label: "Mention", onClick: mention }),
        endButtons: h(Button, { label: "Dictate" }),
      },
    }));
  });
}

test("menus work by keyboard, input method and pointer, and their choices outlast reloads", {
  timeout: 90_000,
}, async ({ page }) => {
  const model = recordingModel(["Done"]);
  const { chat, site } = await openFixture(page, model);
  const { field, panel } = chat;
  const options = panel.getByRole("option");
  const expectActive = () =>
    expect.poll(() => field.evaluate((each) => each.ariaActiveDescendantElement?.firstChild.textContent));
  await addMenus(page);
  await chat.bubble.click();

  await field.pressSequentially("/r");
  await expectActive().toBe("refund");
  await field.press("Tab");
  await panel.getByRole("button", { name: "Mention" }).click();
  await expectFocus(field).toBe(true);
  await expectCount(options).toBe(3);
  await field.press("ArrowUp");
  await field.press("ArrowUp");
  await expectActive().toBe("Anna Roy");
  await expectText(panel.locator(".sc-announce")).toMatch(/^Matches: 3/);
  expect(await violationsIn(page)).toEqual([]);
  await field.press("Enter");

  // Enter neither sends nor takes an earlier search's choice while a search is under way.
  await field.pressSequentially("@slow");
  await field.press("Enter");
  expect(await field.inputValue()).toBe("/refund @Anna Roy @slow");
  await field.fill("/refund @Anna Roy @bad");
  await expectText(panel.locator(".sc-menu")).toMatch(/^The search failed/);
  await field.press("Escape");
  await expectCount(panel.locator(".sc-menu")).toBe(0);

  // An input method's Enter is its own, and a press on a choice ends its composition.
  await field.fill("/refund @Anna Roy と");
  await field.pressSequentially("＠");
  const devTools = await page.context().newCDPSession(page);
  await devTools.send("Input.imeSetComposition", { text: "田", selectionStart: 1, selectionEnd: 1 });
  await expectActive().toBe("田中");
  await devTools.send("Input.dispatchKeyEvent", { type: "rawKeyDown", key: "Enter", windowsVirtualKeyCode: 229 });
  expect(await field.inputValue()).toBe("/refund @Anna Roy と＠田");
  await options.click();
  await page.keyboard.insertText("さん");
  expect(await field.inputValue()).toBe("/refund @Anna Roy と@田中 さん");

  await page.reload();
  await panel.getByRole("button", { name: "Remove /refund" }).click();
  expect(await field.inputValue()).toBe("@Anna Roy と@田中 さん");
  const held = site.hold("SendMessage");
  await field.press("Enter");
  await held;
  await expectText(chat.log.locator(".sc-mention")).toBe("@Anna Roy\n@田中");
  await page.reload();
  await expectText(chat.log).toContain("Done");
  await expectText(chat.log.locator(".sc-mention")).toBe("@Anna Roy\n@田中");
  expect(model.requests[0].prompt[1].content[0].text).toContain(
    '[{"type":"customer","id":"1","text":"@Anna Roy"},{"type":"customer","id":"2","text":"@田中"}]',
  );
});
