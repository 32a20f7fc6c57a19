import { expect, vi } from "vitest";
import { violationsIn } from "./accessibility.js";
import { chatIn, expectCount, expectFocus, expectText, holdPageTimers, test } from "./browser.js";
import { wait } from "./fixture/contract.js";
import { openFixture } from "./fixture/site.js";

// Each test is a long story, and axe is slow.
vi.setConfig({ testTimeout: 90_000 });

test("a message is edited, and an answer made again and rated, all by keyboard and for every tab", async ({ page }) => {
  let answers = 0;
  const { chat, site } = await openFixture(page, ({ text }) => `Answer ${++answers} to ${text}`);
  await chat.say("one");
  await expectText(chat.log).toContain("Answer 1");
  await chat.say("two");
  await expectCount(chat.button("Good answer")).toBe(2);
  await chat.button("Regenerate").press("Enter");
  await expectText(chat.log).toMatch(/Answer 1 to one\s+two\s+Answer 3 to two$/);
  await expectFocus(chat.field).toBe(true);

  const editor = chat.log.getByRole("textbox", { name: "Edit" });
  await chat.button("Edit").first().press("Enter");
  await editor.press("Escape");
  await expectFocus(chat.button("Edit").first()).toBe(true);
  await page.keyboard.press("Enter");
  await editor.pressSequentially(" more");
  expect(await violationsIn(page)).toEqual([]);
  await editor.press("Enter");
  await expectText(chat.log).toMatch(/^Welcome\s+one more\s+Answer 4 to one more$/);

  const tab = await page.context().newPage();
  await tab.goto(site.url);
  const pressed = chatIn(tab).log.getByRole("button", { pressed: true });
  await chat.button("Bad answer").press("Enter");
  await chat.log.getByRole("textbox", { name: "What was wrong?" }).fill("Too short");
  await page.keyboard.press("Enter");
  await expectText(chatIn(tab).log).toMatch(/Too short$/);
  expect(await pressed.getAttribute("aria-label")).toBe("Bad answer");
  await page.reload();
  await chat.log.getByRole("button", { name: "Bad answer", pressed: true }).click();
  await expectCount(pressed).toBe(0);
});

test("a queued message can be removed, and a failed answer tried again", async ({ page }) => {
  let isBroken = true;
  const { chat, site } = await openFixture(page, ({ step }) => {
    if (step === 0) return { call: wait };
    if (isBroken) throw Object.assign(new Error("deliberate"), { statusCode: 400, isRetryable: false });
    return "Mended";
  });
  await chat.say("go");
  await chat.call("wait", "executing").waitFor();
  await chat.say("never mind");
  await chat.button("Remove from queue").click();
  await expectText(chat.log).not.toContain("never mind");
  site.finishWaiting();
  await chat.button("Retry").waitFor();
  isBroken = false;
  await chat.button("Retry").click();
  await expectText(chat.log).toMatch(/^Welcome\s+go\s+Done: Wait\s+Mended$/);
  expect(site.waits).toBe(1);
});

test("an answer and its code are copied, even on plain HTTP, and its sources name their site", async ({ page }) => {
  const answer = "Run:\n\n```sh\nmake boots\n```";
  const title = "A manual whose title is much too long for one line of the panel to hold";
  const sources = [{ title, url: "https://bank.example@docs.example/a" }, { title: "Notes" }];
  const { chat } = await openFixture(page, () => [answer, ...sources.map((source) => ({ source }))], {
    host: "shop.lan",
  });
  await chat.say("go");
  async function pasted() {
    await chat.field.fill("");
    await chat.field.press("ControlOrMeta+v");
    return chat.field.inputValue();
  }
  await chat.button("Regenerate").waitFor();
  // "Copied" shows only for this long.
  await holdPageTimers(page, 2_000);
  await chat.button("Copy").last().click();
  await chat.button("Copied").waitFor();
  expect(await pasted()).toBe(answer);
  await chat.button("Copy code").click();
  expect(await pasted()).toBe("make boots");
  expect(await chat.log.getByRole("link").allInnerTexts()).toEqual([`${title} docs.example`]);
  const [site, log] = await Promise.all([chat.log.getByText("docs.example").boundingBox(), chat.log.boundingBox()]);
  expect(site.x + site.width).toBeLessThan(log.x + log.width);
  await expectText(chat.log).toMatch(/Notes$/);
});

test("long code can be selected with every line as it was, blank ones too", async ({ page }) => {
  const code = Array.from({ length: 200 }, (_, index) => (index % 3 ? `  line ${index}\n` : "\n")).join("");
  const { chat } = await openFixture(page, () => `\`\`\`\n${code}\`\`\``);
  await chat.say("go");
  await chat.button("Regenerate").waitFor();
  await chat.button("Copy code").waitFor();
  const selected = await chat.log.locator("pre").evaluate((pre) => {
    getSelection().selectAllChildren(pre);
    return String(getSelection());
  });
  expect(selected.trim()).toBe(code.trim());
});

test("threads are listed in pages, searched, opened, renamed and deleted, and nothing crosses between them", async ({
  page,
}) => {
  const script = ({ text, step }) => (text === "slow" && step === 0 ? { call: wait } : `Heard ${text}`);
  const { chat, site } = await openFixture(page, script);
  const backend = site.sidecall.as({ userId: "user" });
  for (let index = 0; index < 51; index++) await backend.post({ text: `Post ${index}` });
  const press = (name) => chat.panel.getByRole("button", { name, exact: true }).click();
  const list = chat.panel.getByRole("navigation");
  const thread = (title) => list.getByRole("button", { name: new RegExp(`^${title}\\b`) });
  await chat.say("slow");
  await chat.call("wait", "executing").waitFor();

  await press("Conversations");
  await expectCount(thread("Post")).toBe(49);
  await press("Show more");
  await expectCount(thread("Post")).toBe(51);
  await list.getByRole("searchbox").fill("POST 17");
  await expectText(list.getByRole("status")).toBe("Conversations found: 1");
  await expectText(list).toMatch(/Today\s+Post 17\s/);
  await page.keyboard.type(" wellingtons");
  await expectText(list.getByRole("status")).toBe("No conversation has these words");
  await backend.post({ text: "Post 17 has wellingtons" });
  await expectText(list.getByRole("status")).toBe("Conversations found: 1");
  await page.keyboard.press("Escape");
  await press("Show more");
  await thread("Post 0").click();
  await expectText(chat.log).toMatch(/^Welcome\s+Post 0$/);
  await expectFocus(chat.field).toBe(true);
  await expectCount(chat.button("Regenerate")).toBe(0);
  site.finishWaiting();
  await chat.say("thanks");
  await expectText(chat.log).toMatch(/^Welcome\s+Post 0\s+thanks\s+Heard thanks$/);

  await press("Conversations");
  await press("Rename slow");
  await list.getByRole("textbox").fill("Errand");
  await page.keyboard.press("Enter");
  await thread("Errand").waitFor();
  await press("Delete Post 0");
  expect(await violationsIn(page)).toEqual([]);
  await press("Delete");
  await expectCount(thread("Post 0")).toBe(0);
  await page.keyboard.press("Escape");
  await expectText(chat.log).toBe("Welcome");

  await press("Conversations");
  await thread("Errand").click();
  await expectText(chat.log).toContain("Heard slow");
  await page.reload();
  await expectText(chat.log).toMatch(/^Welcome\s+slow\s+Done: Wait\s+Heard slow$/);

  await press("Conversations");
  await thread("Errand").focus();
  site.userId = "next";
  await page.evaluate(() => window.overlay.reset());
  await expectCount(list).toBe(0);
  await press("Conversations");
  await expectText(list).toMatch(/No conversations yet$/);
});

test("a suggestion is sent with the context of the page as it then is", async ({ page }) => {
  const { chat } = await openFixture(page, ({ context }) => `Sees ${JSON.stringify(context)}`, { path: "/till" });
  await page.evaluate(() => window.configure(() => ({ chat: { suggestions: ["Where am I?"] } })));
  await chat.bubble.click();
  await chat.button("Where am I?").click();
  await expectText(chat.log).toMatch(/^Welcome\s+Where am I\?\s+Sees {"till":{"open":true}}$/);
  await page.getByRole("button", { name: "Switch page" }).click();
  await chat.say("And now?");
  await expectText(chat.log).toMatch(/Sees {}$/);
});

test("an edit says what goes and leaves what was done on show, and a silent answer is tried again", async ({
  page,
}) => {
  let isSlow = false;
  const script = ({ text, step }) => (step === 0 && (isSlow || text === "one") ? { call: wait } : `Heard ${text}`);
  const { chat, site } = await openFixture(page, script);
  await chat.say("one");
  await expect.poll(() => site.waits).toBe(1);
  site.finishWaiting();
  await expectText(chat.log).toContain("Heard one");
  await chat.say("two");
  await expectText(chat.log).toContain("Heard two");
  await chat.button("Edit").first().click();
  await expectText(chat.log.locator(".sc-editor")).toMatch(
    /^The answer and your next message will be removed.\s+What was already done will not be undone: Wait\s/,
  );
  await page.keyboard.type("!");
  await page.keyboard.press("Enter");
  await expectText(chat.log).toMatch(/^Welcome\s+Done: Wait\s+From an answer .* undone.\s+one!\s+Heard one!$/);

  isSlow = true;
  await chat.say("three");
  await chat.call("wait", "executing").waitFor();
  await chat.stop.click();
  isSlow = false;
  await chat.button("Retry").click();
  await expectText(chat.log).toMatch(/Heard three$/);
});
