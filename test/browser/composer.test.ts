import { expect } from "vitest";
import { recordingModel } from "../session/models.js";
import { violationsIn } from "./accessibility.js";
import { expectCount, expectFocus, expectText, test } from "./browser.js";
import { openFixture } from "./fixture/site.js";

/** A search for "slow" never ends, and one for "bad" fails. */
function addMenus(page) {
  return page.evaluate(() => {
    const people = [..."BCDEFGH", "Ann Lee", "Anna Roy", "田中"].map((label, id) => ({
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
  await expectCount(options).toBe(10);
  await field.press("ArrowUp");
  await field.press("ArrowUp");
  await expectActive().toBe("Anna Roy");
  await expectText(panel.locator(".sc-announce")).toMatch(/^Matches: 10/);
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
    '[{"type":"customer","id":"8","text":"@Anna Roy"},{"type":"customer","id":"9","text":"@田中"}]',
  );
});

/** A JPEG with a red top left corner, which a camera held on its side has marked as turned, with where it stood. */
async function photo(page, width, height) {
  const url = await page.evaluate(
    ([width, height]) => {
      const canvas = Object.assign(document.createElement("canvas"), { width, height });
      Object.assign(canvas.getContext("2d"), { fillStyle: "red" }).fillRect(0, 0, width / 2, height / 2);
      return canvas.toDataURL("image/jpeg");
    },
    [width, height],
  );
  // Orientation 6, and a pointer to the GPS tags, of which there is one: the datum "HOME".
  const tags = "0002 0112 0003 00000001 00060000 8825 0004 00000001 00000026 00000000 0001 0012 0002 00000004 484f4d45";
  const exif = Buffer.from(`ffd8 ffe1 0040 457869660000 4d4d002a00000008 ${tags} 00000000`.replaceAll(" ", ""), "hex");
  return Buffer.concat([exif, Buffer.from(url.split(",")[1], "base64").subarray(2)]);
}

test("photos reach the model scaled, upright and without their location, however small or large", async ({ page }) => {
  const model = recordingModel(["Done"]);
  const { chat } = await openFixture(page, model);
  await chat.bubble.click();
  const files = {
    "large.jpeg": Buffer.concat([await photo(page, 4000, 3000), Buffer.alloc(11 * 2 ** 20)]),
    "small.jpg": await photo(page, 40, 20),
    "cut.jpg": (await photo(page, 40, 20)).subarray(0, 80),
  };
  const chosen = Object.entries(files).map(([name, buffer]) => ({ name, buffer, mimeType: "image/jpeg" }));
  await page.locator("input[type=file]").setInputFiles(chosen);
  await expectText(chat.panel.getByRole("alert")).toMatch(/^This JPEG file is damaged/);
  await chat.panel.getByRole("button", { name: "Remove cut.jpg" }).click();
  await chat.panel.getByRole("button", { name: "Send" }).click();
  await expectText(chat.log).toContain("Done");

  const sent = model.requests[0].prompt[1].content.filter(({ type }) => type === "file");
  expect(sent.map(({ data }) => /Exif|HOME/.test(Buffer.from(data).toString("latin1")))).toEqual([false, false]);
  const describe = async (image) => {
    await image.decode();
    const { naturalWidth: width, naturalHeight: height } = image;
    const context = new OffscreenCanvas(width, height).getContext("2d");
    context.drawImage(image, 0, 0);
    return [width, height, context.getImageData(width - 2, 2, 1, 1).data[0] > 200 ? "red top right" : "turned"];
  };
  expect(await chat.log.getByRole("img", { name: "large.jpeg" }).evaluate(describe)).toEqual([
    1500,
    2000,
    "red top right",
  ]);
  expect(await chat.log.getByRole("img", { name: "small.jpg" }).evaluate(describe)).toEqual([20, 40, "red top right"]);
});
