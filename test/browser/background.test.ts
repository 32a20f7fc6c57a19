import { defineTool } from "sidecall";
import { implement, reminderTools } from "sidecall/server";
import { expect } from "vitest";
import { violationsIn } from "./accessibility.js";
import { chatIn, duplicate, expectCount, expectText, test } from "./browser.js";
import { openFixture } from "./fixture/site.js";

const contract = defineTool({
  name: "export",
  title: "Export orders",
  description: "Export the orders.",
  mode: "backend",
  effect: "read-only",
  background: true,
});

function script({ text, step, reminders, lateResultOf }) {
  if (reminders.length > 0) return "It is time.";
  if (lateResultOf(contract)?.ok) return `Exported ${lateResultOf(contract).value}.`;
  if (step > 0) return "On it.";
  return text === "export" ? { call: contract } : { call: "reminder.set", input: { text, afterSeconds: 3_600 } };
}

test("progress shows in every tab, Cancel ends a call, and a result and a reminder come unasked", async ({ page }) => {
  const runs = [];
  const exporting = implement(contract, (_input, { progress, signal }) => {
    progress({ share: 0.4, text: "400 of 1,000" });
    return new Promise((finish) => runs.push({ finish, signal }));
  });
  const { chat, site } = await openFixture(page, script, { agent: { tools: [exporting, ...reminderTools()] } });
  await chat.say("export");
  await expectText(chat.log).toMatch(/400 of 1,000\s+Cancel\s+On it\./);
  const copy = chatIn(await duplicate(page));
  await expect
    .poll(() => copy.log.getByRole("progressbar", { name: "Export orders" }).getAttribute("value"))
    .toBe("0.4");
  await copy.button("Cancel Export orders").click();
  await expectText(chat.call("export", "cancelled")).toContain("Cancelled: Export orders");
  await expect.poll(() => runs[0].signal.aborted).toBe(true);

  await chat.say("Call the cobbler");
  await expectText(chat.log).toMatch(/Reminder: Call the cobbler\s+Due .*On it\.$/s);
  await chat.say("export");
  await expectCount(chat.log.getByRole("progressbar")).toBe(1);
  await expectText(chat.log).toMatch(/400 of 1,000\s+Cancel\s+On it\.$/);
  expect(await violationsIn(page)).toEqual([]);
  runs[1].finish(1_000);
  await expectText(chat.log).toMatch(/Done: Export orders\s+Exported 1000\.$/);
  await site.skip(3_600_000);
  await expectText(copy.log).toMatch(/Reminder: Call the cobbler\s+It is time\.$/);
});
