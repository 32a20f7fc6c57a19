import { expect } from "vitest";
import { chatIn, duplicate, expectCount, expectText, setHidden, test } from "./browser.js";
import { transfer, work } from "./fixture/contract.js";
import { calling, openFixture } from "./fixture/site.js";

const callingOnGo = (tool) => (turn) => (turn.text === "go" ? calling(tool)(turn) : `Heard ${turn.text}`);
const callsIn = (page) => page.evaluate(() => window.seen.calls);

async function startAnew(page) {
  await page.getByRole("button", { name: "New conversation" }).click();
  await expectText(chatIn(page).log).toBe("Welcome");
}

test("a tab that is duplicated while it claims a call does not run it as well as its copy", async ({ page }) => {
  const { chat, site } = await openFixture(page, calling(work));
  await page.route("**/ReserveToolCall", (route) => route.abort());
  const [claim, effect] = [site.hold("ClaimToolCall"), site.hold("effect")];
  await chat.say("go");
  const lateClaim = await claim;
  const copy = await duplicate(page);
  const running = await effect;
  const answered = page.waitForResponse("**/ClaimToolCall");
  lateClaim.pass();
  expect((await answered).ok()).toBe(false);
  running.pass();
  for (const tab of [page, copy]) await expectText(chatIn(tab).log).toMatch(/Done: Work\s+Result: worked$/);
  expect(site.count("effect")).toBe(1);
});

test("a call whose tab closes is not run by a copy of that tab, which shows its outcome as unknown", async ({
  page,
}) => {
  const { chat, site } = await openFixture(page, calling(work));
  const running = site.hold("effect");
  await chat.say("go");
  await running;
  const copy = chatIn(await duplicate(page));
  await expectCount(copy.call("work", "executing")).toBe(1);
  await page.close();
  await site.skip(60_000);
  await expectText(copy.log).toMatch(/May or may not be done: Work\s.*\s+Result: none$/);
  expect(site.count("effect")).toBe(1);
});

test("typing instead of approving supersedes the call, and the old button in another tab does no harm", async ({
  page,
}) => {
  const { chat, site } = await openFixture(page, callingOnGo(transfer));
  await chat.say("go");
  await chat.button("Approve").waitFor();
  const other = await duplicate(page);
  const stale = chatIn(other);
  const held = site.hold("DecideApproval");
  await stale.button("Approve").click();
  const click = await held;
  await chat.say("no");
  await expectText(chat.log).toMatch(/Transfer has not run yet[^\n]*\s+no\s+Heard no$/);
  const answered = other.waitForResponse("**/DecideApproval");
  click.pass();
  expect((await answered).status()).toBe(409);
  await expectText(stale.log).toMatch(/Transfer has not run yet[^\n]*\s+no\s+Heard no$/);
  await expectText(stale.panel.getByRole("status")).toBe("");
  expect([await callsIn(page), await callsIn(other)]).toEqual([[], []]);
});

test("neither a slow tool nor a streaming answer crosses into a later conversation", async ({ page }) => {
  const script = (turn) => (turn.text === "talk" ? "word ".repeat(30) : callingOnGo(work)(turn));
  const { chat, site } = await openFixture(page, script, { delayMs: 40 });
  const sessionId = () => page.evaluate(() => window.overlay.getStore().getState().sessionId);
  const stored = async (sessionId) => {
    const response = await page.request.post(`${site.url}/chat/sidecall.v1.SessionService/GetSession`, {
      data: { sessionId },
    });
    return response.text();
  };
  const held = site.hold("effect");
  await chat.say("go");
  await expectCount(chat.call("work", "executing")).toBe(1);
  const first = await sessionId();
  await startAnew(page);
  await chat.say("talk");
  await expectText(chat.log).toContain("word");
  const second = await sessionId();
  await startAnew(page);
  await chat.say("new");
  (await held).pass();
  await expect.poll(() => stored(first)).toContain("Result: worked");
  await expect.poll(() => stored(second)).toContain("word ".repeat(30));
  await expectText(chat.log).toMatch(/^Welcome\s+new\s+Heard new$/);
});

test("seven tabs on HTTP/1.1, each with an approval waiting, leave connections for the app and the answers", async ({
  page,
  context,
}) => {
  const { site } = await openFixture(page, calling(transfer));
  const tabs = [];
  while (tabs.length < 7) {
    const tab = await context.newPage();
    await tab.goto(site.url);
    await tab.evaluate(() => {
      window.overlay.reset();
      window.overlay.open();
      return window.overlay.send("go");
    });
    await expectCount(chatIn(tab).button("Approve")).toBe(1);
    await setHidden(tab, true);
    tabs.push(tab);
  }
  expect(await page.evaluate(async () => (await fetch("/effect")).text())).toBe("worked");
  for (const tab of tabs) {
    await setHidden(tab, false);
    await chatIn(tab).button("Approve").dispatchEvent("click");
    // The person moves on at once, so the call and its answer must go through in the background.
    await setHidden(tab, true);
  }
  for (const tab of tabs) await expectText(chatIn(tab).log).toMatch(/^Welcome\s+go\s+Done: Transfer\s+Result: 1$/);
}, 60_000);
