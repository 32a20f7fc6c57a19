import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, vi } from "vitest";
import { freePort } from "../../scripts/free-port.mjs";
import { violationsIn } from "./accessibility.js";
import { chatIn, expectCount, expectText, stopPageClock, test } from "./browser.js";
import { holding, pauses, startDemo } from "./demo-process.js";

// Some tests start a demo of their own, and one answer takes seconds to write.
vi.setConfig({ testTimeout: 60_000 });

const folder = mkdtempSync(join(tmpdir(), "sidecall-shop-"));
let demo: Awaited<ReturnType<typeof startDemo>>;

beforeAll(async () => {
  demo = await startDemo(join(folder, "shop.db"));
});

afterAll(async () => {
  await demo?.kill();
  rmSync(folder, { recursive: true });
});

async function startOwnDemo(name, options) {
  const own = await startDemo(join(folder, `${name}.db`), options);
  onTestFinished(own.kill);
  return own;
}

async function visit(page, url = demo.url) {
  await page.goto(url);
  const total = (name) => page.getByRole("status", { name, exact: true });
  return { ...chatIn(page), cart: total("Cart"), approvals: total("Approvals") };
}

const addPair = (page) => page.getByRole("button", { name: "Add · $189" }).click();

async function post(method, token, body, headers = {}) {
  const response = await fetch(`${demo.url}/sidecall.v1.SessionService/${method}`, {
    method: "POST",
    headers: { "content-type": "application/json", authorization: `Bearer ${token}`, ...headers },
    body: JSON.stringify({ ...body, wait: true }),
  });
  return response.json();
}

/** Asks in a second conversation, so that the one in the page is not disturbed. */
async function ordersOf(page) {
  const token = await page.evaluate(() => JSON.parse(localStorage.getItem("welt:token")));
  return (await post("SendMessage", token, { agent: "shop", text: "show my orders" })).turn.text;
}

test("the carousel fills as products stream in, and its button sends one action, even on a double click", async ({
  page,
}) => {
  const origins = new Set();
  page.on("request", (request) => origins.add(new URL(request.url()).origin));
  const { url, endPauses } = await startOwnDemo("carousel", { env: holding(pauses.product) });
  const shop = await visit(page, url);
  const products = page.locator(".carousel h3");
  await shop.say("show me boots");
  for (let count = 1; count <= 6; count++) {
    endPauses(1);
    await expectCount(products).toBe(count);
  }
  await expectText(shop.log).toContain("Here is what we have");
  expect(await products.count()).toBe(6);

  await stopPageClock(page);
  await shop.button("Add Mews Chelsea to cart").dblclick();
  await expectText(shop.log).toMatch(/You chose “add to cart”.*I added the Mews Chelsea/s);
  await expectText(shop.cart).toBe("1 item");
  await expectCount(shop.log.getByText("You chose")).toBe(1);
  expect([...origins]).toEqual([url]);
});

test("adding boots fills the cart, and a reload brings back the cart, the panel and the conversation", async ({
  page,
}) => {
  const shop = await visit(page);
  await shop.say("add boots to cart");
  await expectText(shop.call("cart.add", "succeeded")).toContain("Done: Add to cart");
  await expectText(shop.log).toContain("I added the Ridge Hiker to your cart.");
  await expectText(shop.cart).toBe("1 item");
  const before = await shop.log.innerText();

  await page.reload();
  await expectText(shop.log).toBe(before);
  await expectText(shop.cart).toBe("1 item");
  await shop.say("what is in my cart?");
  await expectText(shop.log).toContain("Your cart has: 1 × Ridge Hiker");

  await page.getByRole("button", { name: "Close" }).click();
  await page.reload();
  expect(await shop.bubble.getAttribute("aria-expanded")).toBe("false");
});

test("a checkout waits through a reload, and a double click on Approve counts once", async ({ page }) => {
  const shop = await visit(page);
  await addPair(page);
  await shop.say("approve checkout");
  await shop.button("Deny").waitFor();
  await page.reload();
  await expectText(shop.approvals).toBe("0 approvals");
  await shop.button("Approve").dblclick();
  await expectText(shop.log).toContain("Checkout approved");
  await expectCount(shop.call("checkout.confirm", "succeeded")).toBe(1);
  await expectText(shop.approvals).toBe("1 approval");
  await page.reload();
  await expectText(shop.approvals).toBe("1 approval");
});

test("an empty cart cannot be checked out, even if it is emptied while the question waits", async ({ page }) => {
  const shop = await visit(page);
  await shop.say("approve checkout");
  await expectText(shop.log).toContain("Your cart is empty. Add some boots first.");
  await addPair(page);
  await shop.say("approve checkout");
  await shop.button("Approve").waitFor();
  await page.getByRole("button", { name: "Empty", exact: true }).click();
  await expect.poll(() => shop.button("Approve").isDisabled()).toBe(true);
});

test("denying a checkout approves nothing", async ({ page }) => {
  const shop = await visit(page);
  await addPair(page);
  await shop.say("approve checkout");
  await shop.button("Deny").click();
  await expectText(shop.log).toContain("I have not checked out");
  await expectText(shop.call("checkout.confirm", "denied")).toContain("Not done: Checkout");
  await expectText(shop.approvals).toBe("0 approvals");
});

test("an order is cancelled only after approval", async ({ page }) => {
  const shop = await visit(page);
  await shop.say("cancel my order");
  await shop.button("Deny").click();
  await expectText(shop.log).toContain("I left order W-1042 as it was.");

  await shop.say("cancel my order");
  await expectText(shop.call("order.cancel", "awaiting-approval")).toMatch(/needs your approval.*W-1042/s);
  expect(await ordersOf(page)).toContain("is packing");
  await shop.button("Approve").click();
  await expectText(shop.log).toContain("Order W-1042 is cancelled.");
  expect(await ordersOf(page)).toContain("is cancelled");
});

test("Stop keeps the answer so far, and the next message works", async ({ page }) => {
  const { url, endPauses } = await startOwnDemo("stop", { env: holding(pauses.word) });
  const shop = await visit(page, url);
  await shop.say("how do I care for my boots?");
  endPauses(20);
  await expectText(shop.log).toContain("Good boots");
  await shop.stop.click();
  await expectText(shop.log).toMatch(/Good boots.*Stopped$/s);
  await expectCount(shop.stop).toBe(0);

  endPauses(Infinity);
  await shop.say("hello there");
  await expectText(shop.log.getByRole("listitem")).toMatch(/show me boots.*add boots to cart.*cancel my order/s);
  expect(await shop.log.innerText()).not.toContain("outlast several soles");
});

test("a waiting approval can be answered after the server is killed and started again", async ({ page }) => {
  const port = await freePort();
  const server = await startOwnDemo("restart", { port });
  const shop = await visit(page, server.url);
  await shop.say("cancel my order");
  await shop.button("Approve").waitFor();

  await server.kill();
  await expectText(shop.panel).toContain("Reconnecting…");
  await startOwnDemo("restart", { port });
  await shop.button("Approve").click();
  await expectText(shop.log).toContain("Order W-1042 is cancelled.");
  await expectText(shop.panel).not.toContain("Reconnecting…");
});

test("an export, a reminder, the fitter and a person answer, and an order stays cancelled through a restart", async ({
  page,
}) => {
  const options = { port: await freePort(), env: holding(pauses.month) };
  const first = await startOwnDemo("later", options);
  const shop = await visit(page, first.url);
  await shop.bubble.click();
  await shop.button("Export my orders").click();
  first.endPauses(3);
  await expectText(shop.log).toMatch(/3 of 12 months.*I have started. Ask me anything meanwhile./s);
  await shop.say("which size fits in the dune?");
  await expectText(shop.log).toContain("Our fitter says: The Dune Chukka runs large. Take half a size down.");
  await shop.say("remind me to order laces in 1 second");
  await expectText(shop.log).toContain("Here is your reminder: order laces.");
  await shop.say("cancel my order");
  await shop.button("Approve").click();
  await expectText(shop.log).toContain("Order W-1042 is cancelled.");
  expect(await violationsIn(page, "html")).toEqual([]);

  await first.stop();
  const second = await startOwnDemo("later", options);
  second.endPauses(Infinity);
  const link = await shop.log.getByRole("link", { name: "orders.csv" }).getAttribute("href", { timeout: 30_000 });
  expect(await (await fetch(second.url + link)).text()).toContain('"W-1042","Dune Chukka","cancelled"');

  await shop.say("talk to a person");
  await page.getByRole("button", { name: "Stop waiting" }).waitFor();
  const sessionId = (await second.admin("HandoffService/ListHandoffs")).handoffs[0].summary.id;
  const { holdId } = await second.admin("HandoffService/TakeOver", { sessionId, operatorName: "Support" });
  await second.admin("HandoffService/Reply", { sessionId, holdId, text: "How can I help?" });
  await expectText(shop.log).toMatch(/Support\s+How can I help\?/);
});

test("a key chats until it is revoked", async () => {
  const { key, token } = await demo.admin("KeyService/CreateKey", { key: { kind: "KEY_KIND_SECRET" } });
  const say = () => post("SendMessage", token, { text: "show my orders" }, { "sidecall-user": "ann@shop.example" });
  expect((await say()).turn.text).toContain("is packing");
  await demo.admin("KeyService/RevokeKey", { keyId: key.id });
  expect(await say()).toMatchObject({ code: "unauthenticated", message: expect.stringContaining("revoked") });
});

test("the cart can be answered for in plain text, by its owner alone", async () => {
  const { sessionId, turn } = await post("SendMessage", "one", { agent: "shop", text: "what is in my cart?" });
  const result = { sessionId, callId: turn.pendingCalls[0].callId, text: "2x Wireless Mouse" };
  expect(await post("SubmitToolResult", "two", result)).toMatchObject({ code: "not_found" });
  expect((await post("SubmitToolResult", "one", result)).turn.text).toBe("Your cart has: 2x Wireless Mouse");
});

test("a suggestion is answered with sources, and the assistant knows what the shopper points at", async ({ page }) => {
  const shop = await visit(page);
  await shop.bubble.click();
  await shop.button("How do I care for leather?").click();
  await shop.log.getByRole("link", { name: "Dubbin" }).waitFor({ timeout: 30_000 });
  await page.getByRole("heading", { name: "Mews Chelsea" }).hover();
  await shop.say("what is this?");
  await expectText(shop.log).toContain("That is the Mews Chelsea, at $165.");
});

test("on a phone the chat fills the screen, and nothing scrolls sideways", async ({ page }) => {
  await page.setViewportSize({ width: 360, height: 700 });
  const shop = await visit(page);
  await shop.say("cancel my order");
  await shop.button("Approve").waitFor();
  expect(await shop.panel.boundingBox()).toEqual({ x: 0, y: 0, width: 360, height: 700 });
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
});

test("the plain HTML page shows the carousel, fills its cart and checks out", async ({ page }) => {
  const { cart, log, say } = await visit(page, `${demo.url}/plain.html`);
  await page.getByRole("button", { name: "Show me boots" }).click();
  await page.getByRole("button", { name: "Add", exact: true }).first().click();
  await expectText(cart).toBe("1 item");
  await say("What is in my cart?");
  await expectText(log).toContain("Your cart has: 1 × ridge");
  await say("Check out");
  await page.getByRole("button", { name: "Approve" }).click();
  await expectText(log).toContain("Checkout approved. Thank you!");
  await expectText(cart).toBe("0 items");
  await say("Check out");
  await expectText(log).toContain("Your cart is empty. Add some boots first.");
});

describe.for([
  ["React", "/"],
  ["plain HTML", "/plain.html"],
])("in %s, each add that was asked for happens", ([name, path]) => {
  const addButtons = (page) => page.locator(".carousel button:enabled");
  const cartIn = (page) => page.evaluate(() => JSON.parse(localStorage.getItem("welt:cart")));

  async function press(page, index) {
    await Promise.all([page.waitForResponse("**/SendAction"), addButtons(page).nth(index).click()]);
  }

  test("when the shopper says thanks while the model writes the call", async ({ page }) => {
    const { url, endPauses } = await startOwnDemo(name, { env: holding(pauses.word) });
    const shop = await visit(page, url + path);
    await shop.say("add the mews boots");
    await expectCount(shop.call("cart.add", "preparing")).toBe(1);
    await Promise.all([page.waitForResponse("**/SendMessage"), shop.say("thanks")]);
    endPauses(Infinity);
    await expectText(shop.log).toMatch(/not run yet.*thanks.*I added the Mews Chelsea to your cart.$/is);
    expect(await cartIn(page)).toEqual({ mews: 1 });
  });

  test("for three quick presses in a carousel", async ({ page }) => {
    const shop = await visit(page, demo.url + path);
    await shop.say("show me boots");
    await expectText(shop.log).toContain("Here is what we have");
    await addButtons(page).evaluateAll((buttons) => {
      for (const button of buttons.slice(0, 3)) button.click();
    });
    await expectText(shop.cart).toBe("3 items");
    await expectCount(shop.stop).toBe(0);
    expect(Object.values(await cartIn(page))).toEqual([1, 1, 1]);
  });

  test("for presses while an approval waits, which they do not cancel", async ({ page }) => {
    const shop = await visit(page, demo.url + path);
    await shop.say("show me boots");
    await expectText(shop.log).toContain("Here is what we have");
    await shop.say("cancel my order");
    await shop.button("Deny").waitFor();
    for (const index of [0, 1]) await press(page, index);
    await shop.button("Deny").click();
    await expectText(shop.log).toMatch(/I added.*I added/s);
    expect(Object.values(await cartIn(page))).toEqual([1, 1]);
  });

  test("for a press while another add waits for its result", async ({ page }) => {
    const shop = await visit(page, demo.url + path);
    await shop.say("show me boots");
    await expectText(shop.log).toContain("Here is what we have");
    const held = new Promise((resolve) => page.route("**/SubmitToolResult", resolve, { times: 1 }));
    await press(page, 0);
    const result = await held;
    await addButtons(page).nth(1).click();
    await result.continue();
    await expectText(shop.cart).toBe("2 items");
    await expectCount(shop.stop).toBe(0);
    expect(Object.values(await cartIn(page))).toEqual([1, 1]);
  });
});
