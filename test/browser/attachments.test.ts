import { readFileSync } from "node:fs";
import { expect, vi } from "vitest";
import { finish, manualModel, text } from "../session/models.js";
import { violationsIn } from "./accessibility.js";
import { expectCount, expectText, test } from "./browser.js";
import { openFixture } from "./fixture/site.js";

// Each test is a long story, and axe is slow.
vi.setConfig({ testTimeout: 90_000 });

/** One pixel. */
const png = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==",
  "base64",
);
const pdf = Buffer.from("%PDF-1.7\n");
const listFiles = ({ files }) => `Got ${files.toSorted().join(" ")}`;
const choose = (page, name, buffer, mimeType = "application/octet-stream") =>
  page.locator("input[type=file]").setInputFiles({ name, mimeType, buffer });

/** Fires a drag or a paste that carries one text file. */
function bring(locator, type, name, text) {
  return locator.evaluate(
    (element, [type, name, text]) => {
      const data = new DataTransfer();
      data.items.add(new File([text], name, { type: "text/html" }));
      const init = { bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data };
      element.dispatchEvent(type === "paste" ? new ClipboardEvent(type, init) : new DragEvent(type, init));
    },
    [type, name, text],
  );
}

test("a provider's search and the files that a model makes are shown", async ({ page }) => {
  const model = manualModel();
  const { chat } = await openFixture(page, model);
  await chat.bubble.click();
  await chat.field.fill("Draw this page");
  await chat.field.press("Enter");
  const picture = await page.screenshot({ clip: { x: 0, y: 0, width: 480, height: 240 } });
  (await model.next()).end(
    { type: "tool-call", toolCallId: "1", toolName: "search", input: '{"query":"boots"}', providerExecuted: true },
    { type: "tool-result", toolCallId: "1", toolName: "search", result: [] },
    { type: "source", url: "https://example.com/", title: "Boots" },
    text("<think>A picture.</think>Here it is."),
    { type: "file", mediaType: "image/png", data: picture },
    { type: "file", mediaType: "text/csv", data: Buffer.from("a,b") },
    finish(),
  );
  const image = chat.log.getByRole("img", { name: "image-1-1.png" });
  await expect.poll(() => image.evaluate((each) => each.naturalWidth)).toBe(480);
  await expectText(chat.log).toMatch(/Search.*Boots.*Here it is.*file-1-2.csv/s);
});

test("files come by button, paste and drop, and after a reload are shown or saved as inert", async ({ page }) => {
  const { chat } = await openFixture(page, listFiles);
  await chat.bubble.click();
  const chooser = page.waitForEvent("filechooser");
  await chat.panel.getByRole("button", { name: "Attach files" }).click();
  await (await chooser).setFiles({ name: "shop.png", mimeType: "image/png", buffer: png });
  await bring(chat.field, "paste", "notes.txt", "Size 42");
  await bring(chat.log, "dragover", "page.html", "");
  await expectText(chat.panel).toContain("Drop files here");
  await bring(chat.log, "drop", "page.html", "<script>alert(1)</script>");
  await expectText(chat.panel).toMatch(/page.html\s+1 kB\s+Images and PDFs up to 10 MB. Text up to 256 kB.$/);
  expect(await violationsIn(page)).toEqual([]);
  await chat.panel.getByRole("button", { name: "Send" }).click();
  await expectText(chat.log).toContain("Got notes.txt page.html shop.png");

  await page.reload();
  const image = chat.log.getByRole("img", { name: "shop.png" });
  await expect.poll(() => image.evaluate((each) => each.src.startsWith("blob:") && each.naturalWidth)).toBe(1);
  const saving = page.waitForEvent("download");
  await chat.log.getByRole("button", { name: "page.html" }).click();
  const saved = await saving;
  expect(saved.suggestedFilename()).toBe("page.html.txt");
  expect(readFileSync(await saved.path(), "utf8")).toBe("<script>alert(1)</script>");
  const heights = await chat.log.locator(".sc-files > *").evaluateAll((all) => all.map((each) => each.offsetHeight));
  expect(heights.filter((height) => height > 100)).toHaveLength(1);
  await page.evaluate(() => Object.assign(document, { dir: "rtl" }));
  const directionOf = (each) => getComputedStyle(each).direction;
  for (const text of ["Welcome", "1 kB"])
    expect(await chat.log.getByText(text).first().evaluate(directionOf)).toBe("ltr");
  expect(await violationsIn(page)).toEqual([]);
});

test("an upload shows its real progress, and a file that cannot go says why and holds the message", async ({
  page,
}) => {
  const { chat, site } = await openFixture(page, listFiles);
  const send = chat.panel.getByRole("button", { name: "Send" });
  await chat.bubble.click();
  await chat.field.fill("Look");
  // The server reads nothing yet, so only as much goes as the sockets hold.
  const held = site.hold("UploadAttachment");
  await choose(page, "large.pdf", Buffer.concat([pdf, Buffer.alloc(10_000_000)]));
  const { pass } = await held;
  const share = () => chat.panel.getByRole("progressbar", { name: "Uploading large.pdf" }).evaluate((bar) => bar.value);
  await expect.poll(share).toBeGreaterThan(0);
  expect(await send.isDisabled()).toBe(true);
  pass();
  await expect.poll(() => send.isEnabled()).toBe(true);

  await choose(page, "huge.pdf", Buffer.concat([pdf, Buffer.alloc(10 * 2 ** 20)]));
  await choose(page, "app.bin", Buffer.from([0, 1, 2, 255, 0]));
  await expectText(chat.panel.getByRole("alert")).toMatch(/^A file can be at most 10 MB.\nBIN files cannot be read/);
  expect(await send.isDisabled()).toBe(true);
  await chat.panel.getByRole("button", { name: "Remove huge.pdf" }).click();
  await chat.panel.getByRole("button", { name: "Remove app.bin" }).click();
  expect(await send.isEnabled()).toBe(true);
  expect(site.count("UploadAttachment")).toBe(1);

  await choose(page, "one.txt", Buffer.alloc(200_000, "a"));
  await choose(page, "two.txt", Buffer.alloc(200_000, "b"));
  await expectText(chat.panel.getByRole("alert")).toBe("Together, the text files can be at most 256 kB.");
  expect(await send.isDisabled()).toBe(true);
  await chat.panel.getByRole("button", { name: "Remove one.txt" }).click();
  expect(await send.isEnabled()).toBe(true);

  await chat.panel.getByRole("button", { name: "New conversation" }).click();
  await expectCount(chat.panel.getByText("large.pdf")).toBe(0);
});

test("a file that is attached offline uploads when the line is back", async ({ page, context }) => {
  const { chat } = await openFixture(page, listFiles);
  const canSend = () => chat.panel.getByRole("button", { name: "Send" }).isEnabled();
  await chat.bubble.click();
  await choose(page, "one.txt", Buffer.from("a"));
  await expect.poll(canSend).toBe(true);
  try {
    await context.setOffline(true);
    await choose(page, "two.txt", Buffer.from("b"));
    await expectText(chat.panel.getByRole("alert")).toBe("The assistant cannot be reached.");
  } finally {
    await context.setOffline(false);
  }
  await expect.poll(canSend).toBe(true);
});
