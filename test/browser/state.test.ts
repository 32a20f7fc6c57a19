import { scriptedModel } from "sidecall/testing";
import { expect } from "vitest";
import { finish, manualModel, text } from "../session/models.js";
import { expectCount, expectText, test } from "./browser.js";
import { busyPage, openFixture } from "./fixture/site.js";
import { memory, reply } from "./fixture/states.js";

async function openEditor(page, model) {
  const app = { ...busyPage, entry: "editor-page.tsx" };
  const opened = await openFixture(page, model, { app, agent: { state: [reply, memory] } });
  const field = page.getByRole("textbox", { name: "Reply" });
  const withCaret = () => field.evaluate(({ value, selectionStart: at }) => `${value.slice(0, at)}|${value.slice(at)}`);
  const sessionId = () => page.evaluate(() => window.overlay.getStore().getState().sessionId);
  const stored = async () => {
    const { state } = await opened.site.sidecall
      .as({ userId: "user" })
      .getState({ sessionId: await sessionId(), name: "reply" });
    return JSON.parse(state.valueJson).body;
  };
  return { ...opened, field, stored, sessionId, shows: (text) => expect.poll(withCaret).toBe(text) };
}

test("a person types while the model writes in the same field, and keeps their caret and each keystroke", async ({
  page,
}) => {
  const model = manualModel();
  const { chat, field, shows, stored } = await openEditor(page, model);
  await field.pressSequentially("Hi. It comes on Monday. Bye");
  await chat.say("mend it");
  const request = await model.next();
  const [start, ...pieces] = ['{"replace":[{"path":"/body","find":"Hi.","text":"Dear', " Bo,", " sorry", '."}]}'];
  const write = (delta) => request.write({ type: "tool-input-delta", id: "1", delta });
  await field.press("End");
  for (const _ of ". Bye") await page.keyboard.press("ArrowLeft");
  request.write({ type: "tool-input-start", id: "1", toolName: "edit_reply" });
  write(start);
  await shows("Dear It comes on Monday|. Bye");

  // These keystrokes race the model's words.
  const typing = page.keyboard.type(" or Tuesday", { delay: 10 });
  write(pieces[0]);
  await typing;
  await shows("Dear Bo, It comes on Monday or Tuesday|. Bye");
  await expect.poll(stored).toBe("Hi. It comes on Monday or Tuesday. Bye");

  // A word that an input method is composing is not cut short.
  const browser = await page.context().newCDPSession(page);
  await browser.send("Input.imeSetComposition", { text: "にほ", selectionStart: 2, selectionEnd: 2 });
  write(pieces[1]);
  await page.waitForFunction(() => JSON.stringify(window.overlay.getStore().getState().items).includes("sorry"));
  await shows("Dear Bo, It comes on Monday or Tuesdayにほ|. Bye");
  await browser.send("Input.insertText", { text: "日本" });
  await shows("Dear Bo, sorry It comes on Monday or Tuesday日本|. Bye");

  write(pieces[2]);
  request.end({ type: "tool-call", toolCallId: "1", toolName: "edit_reply", input: start + pieces.join("") }, finish());
  (await model.next()).end(text("Done"), finish());
  await expectText(chat.call("edit_reply", "succeeded")).toContain("Edited Reply");
  await page.keyboard.type("!");
  await shows("Dear Bo, sorry. It comes on Monday or Tuesday日本!|. Bye");
  await chat.button("Undo the change to Reply").click();
  await expect.poll(stored).toBe("Hi. It comes on Monday or Tuesday日本!. Bye");
});

test("unsaved typing outlasts a reload, and merges with what the model wrote meanwhile", async ({ page }) => {
  const input = { replace: [{ path: "/body", find: "Monday", text: "Friday" }] };
  const model = scriptedModel(({ text, step }) => (text === "edit" && step === 0 ? { call: reply, input } : "Done"));
  const { site, chat, field, stored, sessionId } = await openEditor(page, model);
  await field.pressSequentially("On Monday.");
  await page.reload();
  await expect.poll(() => field.inputValue()).toBe("On Monday.");
  await chat.say("hello");
  await expectText(page.locator("#status")).toBe("saved");

  await page.route("**/sidecall.v1.SessionService/*", (route) => route.abort());
  const id = await sessionId();
  await field.press("End");
  await field.pressSequentially(" Ann");
  await page.reload();
  // Nobody is confirmed, so what is stored stays hidden.
  await field.pressSequentially("Hi! ");
  expect(await field.inputValue()).toBe("Hi! ");
  await site.sidecall.as({ userId: "user" }).sendMessage({ sessionId: id, text: "edit", wait: true });
  await page.unrouteAll();
  await page.evaluate(() => dispatchEvent(new Event("online")));
  await expect.poll(stored).toBe("Hi! On Friday. Ann");
  expect(await field.inputValue()).toBe("Hi! On Friday. Ann");
});

test("the browser asks before it closes a tab with typing that could not be saved", async ({ page }) => {
  const { chat, field, stored } = await openEditor(page, scriptedModel(["Done"]));
  const asked = [];
  page.on("dialog", (dialog) => asked.push(dialog.type()) && dialog.dismiss());
  await chat.say("hello");
  await expectText(chat.log).toContain("Done");
  await page.route("**/UpdateState", (route) => route.abort());
  const failure = page.waitForEvent("requestfailed", (request) => request.url().endsWith("/UpdateState"));
  await field.pressSequentially("Keep me");
  await failure;
  await page.waitForEvent("requestfailed", (request) => request.url().endsWith("/UpdateState"));
  await page.close({ runBeforeUnload: true });
  await expect.poll(() => asked).toEqual(["beforeunload"]);
  await page.unrouteAll();
  await expect.poll(stored).toBe("Keep me");
  await expectText(page.locator("#status")).toBe("saved");
  await page.close({ runBeforeUnload: true });
  await expect.poll(() => page.isClosed()).toBe(true);
  expect(asked).toHaveLength(1);
});

test("a memory has a card, is listed and cleared, and the browser's next user sees nothing of the last", async ({
  page,
}) => {
  const model = scriptedModel([{ call: memory, input: { append: { facts: ["Wears size 42"] } } }, "Noted"]);
  const { site, chat, field } = await openEditor(page, model);
  await chat.say("remember");
  await expectText(chat.call("edit_memory", "succeeded")).toMatch(/Saved in Memory.*Wears size 42.*Undo/s);
  await expectText(page.locator("#facts")).toBe("Wears size 42");
  await page.route("**/UpdateState", (route) => route.abort());
  await field.pressSequentially("private");

  site.userId = "next";
  await page.evaluate(() => dispatchEvent(new Event("focus")));
  await expectText(page.locator("#facts")).toBe("");
  await expectText(page.locator("#status")).toBe("saved");
  expect(await field.inputValue()).toBe("");
  expect(await page.evaluate(() => JSON.stringify([sessionStorage, localStorage]))).not.toMatch(/private|size 42/);

  await page.unrouteAll();
  await chat.say("remember");
  await expectText(page.locator("#facts")).toBe("Wears size 42");
  await page.getByRole("button", { name: "Conversations" }).click();
  const list = page.getByRole("region", { name: "What the assistant remembers" });
  await expectText(list).toContain("Wears size 42");
  await list.getByRole("button", { name: "Clear Memory" }).click();
  await list.getByRole("button", { name: "Clear", exact: true }).click();
  await expectCount(list).toBe(0);
  await expectText(page.locator("#facts")).toBe("");
});
