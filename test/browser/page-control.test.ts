// Page control as a person meets it in a React app. test/embed/page-control.test.ts has the script tag and page loads.
import { expect } from "vitest";
import { violationsIn } from "./accessibility.js";
import { chatIn, expectCount, expectText, test } from "./browser.js";
import { highlighted, startSite } from "./page-control/site.js";

async function open(page) {
  const site = await startSite({ "/": '<div id="app"></div><script src="/app.js"></script>' });
  await page.goto(site.url);
  const chat = chatIn(page);
  return { ...site, chat, card: page.locator(".sc-ask"), ask: (...steps) => chat.say(JSON.stringify(steps)) };
}

test("an approval names and highlights its element, and is void once that has changed", async ({ page }) => {
  const { chat, card, ask, results } = await open(page);
  await ask(["read"], ["click", "Bob button"], ["read"], ["fill", "Name", { value: "eve" }], ["point", "Gift"]);
  await expectText(card).toContain("Click “Remove” (Bob)");
  expect(await highlighted(page)).toEqual(["Bob Remove"]);
  expect(await violationsIn(page)).toEqual([]);
  await page.evaluate(() => setPeople(["Ada", "Cem"]));
  await expectCount(page.locator(".person")).toBe(2);
  await chat.button("Approve").click();

  await expectText(card).toContain("Fill in “Name”: “eve”");
  expect(results[1]).toContain("is stale");
  expect(await page.locator(".person").count()).toBe(2);
  await chat.button("Approve").click();
  await expectText(chat.log).toContain("Finished 5");
  await expectText(chat.log).toContain("Done: Show “Gift”");
  expect(await page.locator("#state").innerText()).toBe("EVE S false");
});

test("the rest of a request goes unasked, until the next message or Stop", async ({ page }) => {
  const { chat, card, ask, results } = await open(page);
  async function allowRest() {
    await card.getByRole("combobox").selectOption({ label: "Allow the rest of this request" });
    await chat.button("Approve").click();
  }
  const inDialog = [["click", "Help"], ["read"], ["click", "Thanks"]];
  await ask(["read"], ["click", "Gift"], ...inDialog, ["navigate", "", { url: "/next?key=1" }], ["read"]);
  await allowRest();
  await expectText(chat.log).toContain("Finished 7");
  expect(results.at(-1)).toMatchObject({ path: "/next", untrustedText: expect.stringContaining("# Page /next") });
  // The router went there, so the app has kept its state.
  expect(await page.locator("#state").innerText()).toBe("S true");

  await ask(["read"], ["click", "Gift"], ["fill", "Name", { value: "x", submit: true }]);
  await allowRest();
  await expectText(card).toContain("Fill in “Name” and submit it");
  await chat.bubble.click();
  await page.getByRole("status").getByRole("button", { name: "Stop" }).click();
  await expectCount(page.getByText("The assistant is using this page")).toBe(0);
  await chat.bubble.click();
  await expectCount(chat.call("page.fill", "cancelled")).toBe(1);
  expect(await page.locator("#state").innerText()).toBe("S false");
});
