import { HandoffService } from "sidecall/protocol";
import { handoffTool } from "sidecall/server";
import { expect } from "vitest";
import { startSite, tokenOf, visit } from "../embed/site.js";
import { adminOf } from "../storage/admin.js";
import { violationsIn } from "./accessibility.js";
import { chatIn, expectCount, expectText, setHidden, test } from "./browser.js";
import { openFixture } from "./fixture/site.js";

const expectUnread = (chat) => expect.poll(() => chat.bubble.getAttribute("data-unread"));

test("a user asks for a person, and notices the reply in a conversation that they have left", async ({
  page,
  context,
}) => {
  const { chat, site } = await openFixture(page, () => "Hello", { agent: { tools: [handoffTool()] } });
  const desk = await adminOf({ sidecall: site.sidecall, url: `${site.url}/chat` }, HandoffService);
  await page.evaluate(() => window.configure(() => ({ chat: { handoff: true } })));
  await chat.say("My heel broke");
  await chat.button("Regenerate").waitFor();
  await page.getByRole("button", { name: "Talk to a person" }).click();
  await page.getByRole("button", { name: "Stop waiting" }).waitFor();
  const sessionId = (await desk.listHandoffs({})).handoffs[0].summary.id;
  const { holdId } = await desk.takeOver({ sessionId, operatorName: "<b>Ayşe</b>" });
  await expectText(page.locator(".sc-handoff")).toBe("You are talking to <b>Ayşe</b>");
  await expectCount(chat.button("Regenerate").or(chat.button("Edit"))).toBe(0);

  await page.getByRole("button", { name: "New conversation" }).click();
  await page.getByRole("button", { name: "Conversations", exact: true }).click();
  await desk.reply({ sessionId, holdId, text: "A new pair is on its way." });
  await site.sidecall.as({ userId: "user" }).post({ text: "Shipped" });
  await site.sidecall.as({ userId: "other" }).post({ text: "Not theirs" });
  await expectCount(page.locator(".sc-thread[data-unread]")).toBe(2);
  expect(await chat.bubble.getAttribute("aria-label")).toBe("Open Assistant. Unread conversations: 2");
  expect(await violationsIn(page)).toEqual([]);

  const other = await context.newPage();
  await other.goto(site.url);
  await expectUnread(chatIn(other)).toBe("2");
  await page.getByRole("button", { name: /^My heel broke/ }).click();
  await expectText(chat.log).toMatch(/<b>Ayşe<\/b>\s+A new pair is on its way\./);
  await expectUnread(chatIn(other)).toBe("1");
  expect(await violationsIn(page)).toEqual([]);

  // What comes while the tab is hidden has not been seen.
  await setHidden(page, true);
  await desk.reply({ sessionId, holdId, text: "Anything else?" });
  await expectUnread(chatIn(other)).toBe("2");
  await setHidden(page, false);
  await expectUnread(chatIn(other)).toBe("1");

  site.userId = "newcomer";
  await other.evaluate(() => window.dispatchEvent(new Event("focus")));
  await expectUnread(chatIn(other)).toBe(null);
});

test("the embed's bubble shows an answer that came while it was closed, on the next page too", async ({ page }) => {
  const site = await startSite();
  site.script = `Sidecall.identify("ann", () => "${await tokenOf("ann")}");`;
  const chat = await visit(page, site);
  await page.evaluate('Sidecall.send("hi")');
  await expectUnread(chat).toBe("1");
  await page.reload();
  await expectUnread(chat).toBe("1");
  const marked = page.waitForResponse((response) => response.url().endsWith("/MarkRead"));
  await chat.bubble.click();
  expect((await marked).ok()).toBe(true);
  await expectUnread(chat).toBe(null);
});
