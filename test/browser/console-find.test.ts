import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { Rating } from "sidecall/protocol";
import { implement } from "sidecall/server";
import { expect, onTestFinished } from "vitest";
import { backendTool, skipTime, startApp } from "../session/app.js";
import { call, finish, text } from "../session/models.js";
import { expectCount, expectText, test } from "./browser.js";

const axe = readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8");
const violationsIn = (page) =>
  page.evaluate(`${axe};axe.run().then(({ violations }) => violations.map(({ id, nodes }) => id + nodes[0].html))`);

const stock = implement(backendTool("stock", { approval: false }), () => Promise.reject(new Error()));
const usage = { inputTokens: { total: 1_000, cacheRead: 250 }, outputTokens: { total: 100 } };

/** Looks up the stock if the user speaks of it, and otherwise only answers. */
const model = {
  specificationVersion: "v4",
  provider: "test",
  modelId: "small",
  async doStream({ prompt }) {
    const isAsked = prompt.at(-1).role === "user" && JSON.stringify(prompt.at(-1)).includes("stock");
    const parts = [
      isAsked ? call("stock", "{}") : text("Noted."),
      { ...finish(isAsked ? "tool-calls" : "stop"), usage },
    ];
    return { stream: ReadableStream.from(parts) };
  },
};

/** New York's 1 November lasts 25 hours. The last two fall on either side of midnight in India, and after it in Nepal. */
const conversations = [
  ["2026-11-01T03:50Z", "ann@north", "green hats in stock"],
  ["2026-11-02T04:50Z", "ann@south", "purple wellingtons in stock"],
  ["2026-11-02T18:20Z", "bob@north", "red socks in stock"],
  ["2026-11-02T18:35Z", "ann", "blue gloves in stock"],
  ["2026-11-02T19:00Z", "ann@north", "purple wellingtons are lovely"],
];
const now = new Date("2026-11-03T03:00Z");

async function startShop() {
  const moveTo = (time) => skipTime(new Date(time).getTime() - Date.now());
  moveTo(conversations[0][0]);
  const prices = { perMillionTokens: { small: { input: 100, cachedInput: 20, output: 200 } } };
  const app = await startApp({ model, tools: [stock] }, { prices });
  const ids = [];
  for (const [time, user, words] of conversations) {
    moveTo(time);
    ids.push((await app.as(user).sendMessage({ text: words, wait: true })).sessionId);
  }
  moveTo(now);
  const { token } = await app.sidecall.keys.create({ kind: "management" });
  return { app, ids, url: `${app.url}/console#token=${token}` };
}

async function openIn(context, timezoneId, url) {
  const page = await context.browser().newPage({ timezoneId, locale: "en-US" });
  onTestFinished(() => page.close());
  page.setDefaultTimeout(10_000);
  page.on("pageerror", (error) => expect.unreachable(error.stack));
  await page.clock.setFixedTime(now);
  await page.goto(url);
  return page;
}

const link = (scope, name) => scope.getByRole("link", { name, exact: typeof name === "string" });
const field = (page, name) => page.getByLabel(name, { exact: true });

/** The first word of each title in the list. */
const expectListed = (page) =>
  expect.poll(async () =>
    (await page.locator("td.wide a").allInnerTexts()).map((title) => title.split(" ")[0]).join(" "),
  );

test("sessions are found by words, failures, tenant and days, and the address holds what shows", {
  timeout: 60_000,
}, async ({ context }) => {
  const { app, ids, url } = await startShop();
  const page = await openIn(context, "America/New_York", url);
  await expectListed(page).toBe("purple blue red purple green");
  await field(page, "Search").fill("Purple welli");
  await expectListed(page).toBe("purple purple");
  await field(page, "A tool failed").check();
  await expectText(page.locator("tbody")).toMatch(/^purple wellingtons in stock\sann in south[^\n]*$/);
  expect(await violationsIn(page)).toEqual([]);
  await page.reload();
  await expectListed(page).toBe("purple");
  expect(await field(page, "Search").inputValue()).toBe("Purple welli");
  await page.goBack();
  await expectListed(page).toBe("purple purple");
  await page.goBack();
  await expectListed(page).toBe("purple blue red purple green");
  expect([await field(page, "Search").inputValue(), await field(page, "A tool failed").isChecked()]).toEqual([
    "",
    false,
  ]);

  for (const [row, listed] of [
    ["green", "purple green"],
    ["blue", "blue"],
  ]) {
    await link(page.getByRole("row", { name: row }), "ann").click();
    await expectListed(page).toBe(listed);
    await link(page, "Clear filters").click();
  }
  await field(page, "From").fill("2026-11-01");
  await field(page, "To").fill("2026-11-01");
  await expectListed(page).toBe("purple");
  await link(page, "Clear filters").click();

  const [, errorId] = /internal error \((\w+)\)/.exec(await app.sidecall.exportSession(ids[2]));
  await field(page, "Search").fill(`Reference: ${errorId}`);
  await page.getByText("No message has these words. Try the link above.").waitFor();
  await link(page, "Find the session with this error id").click();
  await expectListed(page).toBe("red");
  expect(await field(page, "Error id").inputValue()).toBe(errorId);
  await link(page, "Clear filters").click();

  const ann = app.as("ann");
  await ann.sendMessage({ sessionId: ids[3], text: "thanks", wait: true });
  await ann.setFeedback({ sessionId: ids[3], itemId: 3, feedback: { rating: Rating.DOWN } });
  await ann.setFeedback({ sessionId: ids[3], itemId: 5, feedback: { rating: Rating.UP } });
  await page.getByLabel("Feedback").selectOption("down");
  await expectText(page.locator("tbody")).toMatch(/^blue.*down later up/s);
  await field(page, "Search").fill(ids[0]);
  await link(page, "Open the session with this id").click();
  await page.getByRole("heading", { name: "green hats in stock" }).waitFor();
});

test("Activity has the viewer's own days, and each figure leads to its sessions", async ({ context }) => {
  const { url } = await startShop();
  const zones = {
    "America/New_York": { "Sat, Oct 31": "green", "Sun, Nov 1": "purple", "Mon, Nov 2": "blue red" },
    "Asia/Kolkata": { "Sun, Nov 1": "green", "Mon, Nov 2": "red purple", "Tue, Nov 3": "blue" },
    "Asia/Kathmandu": { "Sun, Nov 1": "green", "Mon, Nov 2": "purple", "Tue, Nov 3": "blue red" },
  };
  for (const [zone, days] of Object.entries(zones)) {
    const page = await openIn(context, zone, url);
    await link(page, "Activity").click();
    await page.getByLabel("The last").selectOption("30 days");
    const chart = page.getByRole("figure", { name: "Failed tool calls" });
    await expectText(chart.locator("small").last()).toBe(Object.keys(days).at(-1).slice(5));
    for (const [day, listed] of Object.entries(days)) {
      const { length } = listed.split(" ");
      await link(chart, `${day}: ${length} of ${length} failed`).click();
      await expectListed(page).toBe(listed);
      await page.goBack();
    }
  }
  const page = await openIn(context, "Asia/Kathmandu", url);
  await link(page, "Activity").click();
  await page.getByLabel("The last").selectOption("7 days");
  await expectText(page.locator(".totals")).toMatch(
    /read\s+9,000\s+2,250 cached \(25%\).*written\s+900\s+in 9 requests\s+Cost\s+\$0\.90\s+Time to first token\s+[\d.]+ m?s.*calls\s+4\s+of 4/s,
  );
  expect(await violationsIn(page)).toEqual([]);
  await field(page, "Tenant").fill("north");
  await link(page, "Errors of stock: 2 (100%)").click();
  await expectListed(page).toBe("red green");
  await link(page, "Activity").click();
  await link(
    page.getByRole("figure", { name: "Tokens" }),
    /^Tue 12:00.AM: 5,000 read \(1,250 cached\), 500 written$/,
  ).click();
  await expectListed(page).toBe("purple blue red");
  expect([await field(page, "From").inputValue(), await field(page, "To").inputValue()]).toEqual([
    "2026-11-03T00:00",
    "2026-11-03T01:00",
  ]);
});

test("on a phone, a session's links go under its title, and each keeps to one line", async ({ context }) => {
  const { url } = await startShop();
  const page = await openIn(context, "UTC", url);
  await page.setViewportSize({ width: 360, height: 700 });
  await link(page, "red socks in stock").click();
  const answer = await link(page, "Answer in the inbox").boundingBox();
  const title = await page.getByRole("heading", { level: 1 }).boundingBox();
  expect(answer.y).toBeGreaterThan(title.y + title.height);
  expect(answer.height).toBeLessThan(30);
});

test("a list stays current through an outage, and a double click makes one key", async ({ page }) => {
  const app = await startApp({ model });
  const { token } = await app.sidecall.keys.create({
    kind: "management",
    name: "n".repeat(400),
    tenantId: "t".repeat(200),
  });
  const ask = (words) =>
    app.sidecall.as({ userId: "u".repeat(64), tenantId: "t".repeat(200) }).sendMessage({ text: words, wait: true });
  await ask("first");
  await page.goto(`${app.url}/console#token=${token}`);
  await expectListed(page).toBe("first");
  const pass = app.intercept;
  app.intercept = (request) => request.socket.destroy();
  await expectText(page.getByRole("alert")).toBe(
    "The server cannot be reached. This may be out of date. Trying again…",
  );
  await expectListed(page).toBe("first");
  await ask("second");
  app.intercept = pass;
  await expectListed(page).toBe("second first");
  await expectCount(page.getByRole("alert")).toBe(0);

  app.intercept = (_request, response) => response.writeHead(502).end("<h1>Bad Gateway</h1>");
  await link(page, "Keys").click();
  await expectText(page.getByRole("alert")).toBe("The server cannot be reached. Trying again…");
  app.intercept = pass;
  await page.getByLabel("Kind").selectOption("secret");
  const create = page.getByRole("button", { name: "Create key" });
  await create.click();
  await expectText(page.getByRole("status")).toMatch(/sk_\w+/);
  // The second half of a double click, which comes after the key was made.
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await page.getByLabel("Agents").fill("nobody");
  await create.click();
  await expectText(page.getByRole("alert")).toBe('Agent "nobody" does not exist.');
  await expectCount(page.getByRole("status")).toBe(0);
  expect(await app.sidecall.keys.list()).toHaveLength(2);

  for (const width of [1280, 960, 360]) {
    await page.setViewportSize({ width, height: 800 });
    const box = await page.getByRole("button", { name: /^Revoke mk_/ }).boundingBox();
    expect(box.x + box.width).toBeLessThan(width);
  }
});

test("a new token stays while the key that it replaces is revoked, and goes with its own key", async ({ page }) => {
  const app = await startApp({ model });
  const { token } = await app.sidecall.keys.create({ kind: "management" });
  const old = await app.sidecall.keys.create({ kind: "secret" });
  page.on("dialog", (dialog) => dialog.accept());
  await page.goto(`${app.url}/console#token=${token}`);
  await link(page, "Keys").click();
  await page.getByLabel("Kind").selectOption("secret");
  await page.getByRole("button", { name: "Create key" }).click();
  await page.getByRole("status").waitFor();

  await page.getByRole("button", { name: `Revoke ${old.key.id}` }).click();
  await expectCount(page.getByText("revoked", { exact: true })).toBe(1);
  await expectText(page.getByRole("status")).toMatch(/sk_\w+/);
  await page.getByRole("button", { name: /^Revoke sk_/ }).click();
  await expectCount(page.getByRole("status")).toBe(0);
});
