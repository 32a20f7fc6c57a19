// A page that was built on 0.1.0 works against today's server. scripts/build-old-client.sh makes its code.
import { describe, expect } from "vitest";
import { startSite } from "../browsers/site.js";
import { chatIn, expectCount, expectText, test } from "./browser.js";

const callsIn = (page) => page.evaluate(() => [localStorage.count, localStorage.pay]);

describe.for(["React", "embed"])("a page with 0.1.0's %s", (kind) => {
  async function visitOld(page) {
    const site = await startSite(kind);
    await page.goto(`${site.url}/old`);
    // Only 0.1.0 never asks who the user is.
    page.on("request", (request) => expect(request.url()).not.toContain("GetUser"));
    return { site, chat: chatIn(page) };
  }

  test("streams, stops, runs a tool, and takes an approval after a reload", async ({ page }) => {
    const { chat } = await visitOld(page);
    await chat.say("tell");
    await expectText(chat.log).toContain("Once upon a time,");
    await chat.stop.click();
    await expectText(chat.log).toMatch(/Once upon a time,\s+Stopped$/);
    await chat.say("call count");
    await expectText(chat.log).toMatch(/count succeeded\s+Result: 1$/);
    await chat.say("call pay");
    await chat.button("Approve").waitFor();
    await page.reload();
    await chat.button("Approve").click();
    await expectText(chat.log).toMatch(/Once upon a time,.*pay succeeded\s+Result: 1$/s);
    expect(await callsIn(page)).toEqual(["1", "1"]);
  });

  test("leaves its unsent result, message and draft for today's code", async ({ page }) => {
    const { chat, site } = await visitOld(page);
    await page.route("**/SubmitToolResult", (route) => route.abort());
    await Promise.all([page.waitForRequest("**/SubmitToolResult"), chat.say("call count")]);
    await page.route("**/SendMessage", (route) => route.abort());
    await Promise.all([page.waitForRequest("**/SendMessage"), chat.say("unsent")]);
    await chat.field.fill("half a thought");
    // 0.1.0's embed stored no drafts.
    if (kind === "React") await page.waitForFunction(() => JSON.stringify(sessionStorage).includes("half a thought"));
    await page.goto("about:blank");
    await page.unrouteAll();
    page.removeAllListeners("request");

    await page.goto(site.url);
    await expectText(chat.log).toMatch(/Done: Count\s+Result: 1\s+unsent\s+Not sent/);
    expect(await chat.field.inputValue()).toBe(kind === "React" ? "half a thought" : "");
    await chat.button("Retry").click();
    await expectText(chat.log).toMatch(/Heard unsent$/);
    await page.reload();
    await expectText(chat.log).toMatch(/Heard unsent$/);
    expect(await page.evaluate(() => localStorage.count)).toBe("1");
  });

  test("shares its conversation with a tab on today's code, and each call runs once", async ({ page, context }) => {
    const { chat, site } = await visitOld(page);
    await chat.say("one");
    await expectText(chat.log).toContain("Heard one");
    const tab = await context.newPage();
    await tab.goto(site.url);
    const today = chatIn(tab);
    async function expectBoth(shown) {
      for (const { log } of [today, chat]) await expectText(log).toMatch(shown);
    }
    await expectBoth(/Heard one$/);

    for (const [index, [one, other]] of [
      [today, chat],
      [chat, today],
    ].entries()) {
      await one.say("call count");
      await expectBoth(new RegExp(`(count succeeded|Done: Count)\\s+Result: ${index + 1}$`));
      await one.say("call pay");
      await other.button("Approve").click();
      await expectBoth(new RegExp(`(pay succeeded|Done: Pay)\\s+Result: ${index + 1}$`));
    }
    await today.say("tell");
    await expectBoth(/Once upon a time,$/);
    await chat.stop.click();
    await expectCount(today.stop).toBe(0);
    await expectBoth(/Stopped$/);
    expect(await callsIn(page)).toEqual(["2", "2"]);
  });
});
