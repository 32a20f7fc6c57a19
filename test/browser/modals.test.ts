import { describe, expect, vi } from "vitest";
import { violationsIn } from "./accessibility.js";
import { expectCount, expectFocus, expectText, test } from "./browser.js";
import { note, transfer } from "./fixture/contract.js";
import { busyPage, openFixture } from "./fixture/site.js";

// Each test is a long story, and axe is slow.
vi.setConfig({ testTimeout: 90_000 });

function script({ text, step }) {
  if (step > 0) return "Done";
  if (text === "pay") return { call: transfer, input: { sum: 5 } };
  if (text === "note") return { widget: note, props: { text: "Keep" } };
  return text === "long" ? `${"Line\n\n".repeat(60)}End` : `Heard ${text}`;
}

async function openSite(page) {
  const { chat } = await openFixture(page, script, { app: busyPage });
  const street = page.locator("[aria-label=Street]:visible");
  const isAway = () => expect.poll(() => page.locator(".sc-mount sidecall-layer").count());
  const change = (how) => (name) => page.evaluate(([how, name]) => window.site[how](name), [how, name]);
  return {
    chat,
    street,
    isAway,
    open: change("open"),
    close: change("close"),
    remove: change("remove"),
    seen: () => page.evaluate(() => window.site.seen.filter((each) => !each.startsWith("widget"))),
    /** As a person does, so that it fails if the click or the keys go elsewhere. */
    async type(text) {
      await chat.field.click();
      await page.keyboard.type(text);
      await page.keyboard.press("Enter");
    },
  };
}

describe.for(["native", "radix", "bootstrap", "handmade"])("over a %s modal", (kind) => {
  test("the chat opens, takes keys, clicks and the wheel, and leaves the modal and its form alone", async ({
    page,
  }) => {
    const { chat, street, open, seen, type } = await openSite(page);
    await open(kind);
    await street.fill("High Street");
    await chat.bubble.click();
    await type("long");
    await chat.button("Regenerate").waitFor();
    const top = () => chat.log.evaluate((log) => log.scrollTop);
    await expect.poll(top).toBeGreaterThan(500);
    await chat.log.hover();
    await page.mouse.wheel(0, -5_000);
    await expect.poll(top).toBe(0);

    await type("pay");
    await chat.button("Approve").waitFor();
    expect(await violationsIn(page)).toEqual([]);
    await chat.button("Approve").click();
    await expectText(chat.log).toMatch(/Done: Transfer\s+Done$/);
    await type("note");
    await chat.button("Keep").click();
    await chat.log.getByLabel("Note").press("Enter");
    expect(await chat.bubble.evaluate((bubble) => getComputedStyle(bubble).backgroundColor)).toBe("rgb(20, 60, 160)");
    expect(await chat.panel.boundingBox()).toMatchObject({ x: 860, width: 400 });

    await page.keyboard.press("Escape");
    await expectCount(chat.panel).toBe(0);
    await chat.bubble.press("Enter");
    await expectFocus(chat.field).toBe(true);
    await page.keyboard.press("Escape");
    await expectCount(chat.panel).toBe(0);
    expect([await seen(), await street.inputValue()]).toEqual([["transfer"], "High Street"]);

    // The modal still closes at the first click outside it.
    await page.mouse.click(1_270, 5, { delay: 20 });
    await expectCount(street).toBe(0);
  });

  test("a person goes on typing, and keeps their place, as it opens and closes", async ({ page }) => {
    const { chat, street, isAway, open, close } = await openSite(page);
    await chat.say("long");
    await chat.button("Regenerate").waitFor();
    await chat.log.hover();
    await page.mouse.wheel(0, -200);
    const gap = () => chat.log.evaluate((log) => Math.round(log.scrollHeight - log.clientHeight - log.scrollTop));
    await expect.poll(gap).toBe(200);
    await page.keyboard.type("one ");
    await open(kind);
    await isAway().toBe(1);
    await expectFocus(chat.field).toBe(true);
    await page.keyboard.type("two ");
    expect([await gap(), await street.inputValue()]).toEqual([200, ""]);
    await close(kind);
    await isAway().toBe(0);
    await expectFocus(chat.field).toBe(true);
    await page.keyboard.type("three");
    expect([await gap(), await chat.field.inputValue()]).toEqual([200, "one two three"]);
  });
});

test.for([
  ["native", "native2"],
  ["radix", "radix2"],
  ["bootstrap", "native"],
])("the chat follows %s and then %s, and outlasts their removal", async ([outer, inner], { page }) => {
  // Safari has no way to move an element that keeps its state.
  await page.addInitScript(() => delete Element.prototype.moveBefore);
  const { chat, street, isAway, open, remove, type } = await openSite(page);
  await chat.say("note");
  await chat.log.getByLabel("Note").fill("mine");
  await open(outer);
  await street.click();
  await open(inner);
  await expectCount(street).toBe(2);
  await type("one");
  await expectText(chat.log).toContain("Heard one");
  await remove(inner);
  await type("two");
  await expectText(chat.log).toContain("Heard two");
  await remove(outer);
  await isAway().toBe(0);
  await page.keyboard.type("three");
  expect([await chat.field.inputValue(), await chat.log.getByLabel("Note").inputValue()]).toEqual(["three", "mine"]);
});

test("the chat works over a modal that is in a shadow root", async ({ page }) => {
  const { chat, isAway, type } = await openSite(page);
  await page.evaluate(() => {
    const root = document.body.appendChild(document.createElement("div")).attachShadow({ mode: "open" });
    root.appendChild(document.createElement("dialog")).showModal();
  });
  await chat.bubble.click();
  await type("one");
  await expectText(chat.log).toContain("Heard one");
  await page.locator("dialog").evaluate((dialog) => dialog.close());
  await isAway().toBe(0);
  expect(await chat.panel.boundingBox()).toMatchObject({ x: 860, width: 400 });
});

test("a widget's own lightbox opens above the chat", async ({ page }) => {
  const { chat } = await openSite(page);
  await chat.say("note");
  await chat.button("Enlarge").click();
  await page.getByRole("dialog", { name: "Lightbox" }).getByRole("button", { name: "Done" }).click();
  await expectCount(page.getByText("Lightbox")).toBe(0);
  await expectCount(chat.panel).toBe(1);
});
