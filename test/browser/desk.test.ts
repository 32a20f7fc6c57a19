import { expect, onTestFinished, vi } from "vitest";
import { freePort } from "../../scripts/free-port.mjs";
import { temporaryDatabase } from "../session/app.js";
import { violationsIn } from "./accessibility.js";
import { chatIn, expectCount, expectText, openPhone, test } from "./browser.js";
import { holding, pauses, startDemo } from "./demo-process.js";

// Each test starts a demo, and holds a long conversation with it.
vi.setConfig({ testTimeout: 120_000 });

async function startDesk(database = temporaryDatabase(), options = {}) {
  const demo = await startDemo(database, { app: "desk", ...options });
  onTestFinished(demo.kill);
  return demo;
}

async function visit(page, url) {
  await page.goto(url);
  const main = page.getByRole("main");
  const log = page.getByRole("log");
  return {
    ...chatIn(page),
    main,
    editor: page.getByLabel("Your reply"),
    /** Presses one of the page's suggestions. */
    ask: (name) => main.getByRole("button", { name }).click(),
    hear: (text) => expectText(log).toContain(text),
    go: (name) => page.getByRole("link", { name, exact: true }).click(),
  };
}

test("a reply is written together, by a memory that the user can see", async ({ page }) => {
  const { url, endPauses } = await startDesk(undefined, { env: holding(pauses.word) });
  const desk = await visit(page, `${url}/tickets/101`);
  await desk.ask("Draft a reply");
  endPauses(4);
  await expect.poll(() => desk.editor.inputValue()).toMatch(/^Hello,\n\nA sole/);
  await desk.editor.press("Control+Home");
  await page.keyboard.type("Re: boots\n");
  endPauses(Infinity);
  await desk.hear("Change what you like, and send it.");
  await desk.ask("Make it warmer");
  await desk.hear("left the rest as it was.");
  const reply = /Re: boots\nHello, and thank you for your patience\.\n\nA sole.*no cost\.\n\nWelt support/s;
  expect(await desk.editor.inputValue()).toMatch(reply);
  expect(await violationsIn(page, "html")).toEqual([]);
  await desk.ask("Send reply");
  await expectText(desk.main.locator(".reply")).toMatch(reply);
  await expect.poll(() => desk.editor.inputValue()).toBe("");

  await desk.go("Settings");
  await desk.ask("Remember to sign");
  await desk.hear("in every conversation.");
  await expectText(desk.main).toContain("Sign my replies as The Workshop");
  await page.getByRole("button", { name: "New conversation" }).click();
  await desk.say("Draft a reply to ticket 102");
  await expect.poll(() => desk.editor.inputValue()).toMatch(/Twelve days.*The Workshop$/s);
});

test("approvals are edited, denied, remembered and answered together, and a form is filled in", async ({ page }) => {
  const desk = await visit(page, (await startDesk()).url);
  await desk.ask("Tag all tickets");
  await desk.button("Approve all").click();
  await expectText(desk.main).toMatch(/repair.*delivery.*billing\s+#103/s);

  await desk.go("A sole came loose");
  await desk.ask("Refund this order");
  await desk.button("Add a reason").click();
  await desk.log.getByRole("textbox").fill("We will repair it");
  await desk.button("Deny").click();
  await expectText(desk.log).toMatch(/I have not refunded it\. You said: “We will repair it”/);
  await desk.ask("Refund this order");
  await desk.log.getByLabel("Amount").fill("40");
  expect(await violationsIn(page, "html")).toEqual([]);
  await desk.button("Approve").click();
  await expectText(desk.log).toMatch(/Refunded \$40 to Fell Walking Club.*I refunded \$40, with receipt R-101-1\./s);
  await expectText(desk.main).toMatch(/Refunded\s+\$40/);
  await desk.ask("Refund this order");
  await desk.hear("A sole came loose · Up to $149");

  await desk.ask("Tag this as urgent");
  await desk.log.getByRole("combobox").selectOption({ index: 2 });
  await desk.button("Approve").click();
  await desk.hear("I added the tag.");
  await desk.say("Tag ticket 102 as urgent");
  await desk.hear("Done: Tag ticket 102 as urgent");

  await desk.say("Set me as away");
  await desk.log.getByRole("combobox").selectOption({ index: 1 });
  await desk.button("Approve").click();
  await desk.call("page.click", "awaiting-approval").getByRole("button", { name: "Approve" }).click();
  await desk.hear("That is saved.");
  await expectText(page.getByRole("status", { name: "Your status" })).toBe("Away");
  await expectText(desk.main).toContain("For this request");
  await desk.say("Show me where to change the digest");
  await desk.hear("It is here, in the settings.");
  await expectText(desk.main).not.toContain("For this request");
  await expectText(desk.main).toContain("urgent");
  expect(await violationsIn(page, "html")).toEqual([]);
});

test("a trace, an export, a subagent's approval and the desk's data outlast a restart", async ({ page }) => {
  const [database, options] = [temporaryDatabase(), { port: await freePort(), env: holding(pauses.ticket) }];
  const first = await startDesk(database, options);
  const desk = await visit(page, `${first.url}/tickets/103`);
  await desk.editor.fill("We are on it.");
  await desk.ask("Send reply");
  await desk.ask("Trace the parcel");
  await desk.hear("will tell you what they say.");
  first.endPauses(1);
  await desk.hear("Asking the warehouse");
  await desk.say("Export the tickets");
  await expectText(desk.log).toMatch(/Ticket 1 of 3.*Carry on meanwhile\./s);
  await desk.say("Remind me to call the depot in 1 second");
  await desk.hear("Here is your reminder: call the depot.");
  await desk.editor.fill("Half written");
  await desk.ask("Ask billing about this");
  await desk.button("Approve").waitFor();

  await first.stop();
  const second = await startDesk(database, options);
  await page.reload();
  await desk.button("Approve").click();
  await desk.hear("Billing says: Order W-1053 was charged twice. The refund is made.");
  await expectText(desk.main).toMatch(/Refunded\s+\$210.*We are on it\./s);
  expect(await desk.editor.inputValue()).toBe("Half written");
  second.endPauses(Infinity);
  const link = desk.log.getByRole("link", { name: "tickets.csv" });
  const [download] = await Promise.all([
    page.waitForEvent("download", { timeout: 30_000 }),
    link.click({ timeout: 30_000 }),
  ]);
  expect(await (await fetch(download.url())).text()).toContain('"103","Charged twice","Answered"');
  await desk.hear("Done: Trace the parcel of ticket 103");
  await expectCount(desk.log.getByText("The carrier says: Order W-1053 was held")).toBe(1);

  await desk.say("Get me a team lead");
  await page.getByRole("button", { name: "Stop waiting" }).waitFor();
  expect((await second.admin("HandoffService/ListHandoffs")).handoffs).toHaveLength(1);
});

test("on a phone, nothing scrolls sideways", async ({ context }) => {
  const { url } = await startDesk();
  const page = await openPhone(context);
  for (const path of ["/", "/tickets/103", "/settings"]) {
    await (await visit(page, url + path)).main.waitFor();
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
    expect(await violationsIn(page, "html")).toEqual([]);
  }
});
