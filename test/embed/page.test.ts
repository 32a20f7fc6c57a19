import { expect } from "vitest";
import {
  blockStorage,
  expectCount,
  expectFocus,
  expectText,
  holdPageTimers,
  stopPageClock,
  test,
} from "../browser/browser.js";
import { cartScript, startSite, visit } from "./site.js";

const withScript = async (script, options) => Object.assign(await startSite(options), { script });

test("a page that loads the embed asynchronously hears when it is ready, and may send before it registers", async ({
  page,
}) => {
  // The moment that the embed gives a page to register in ends just after it has.
  await holdPageTimers(page, 300);
  const register = `setTimeout(() => { ${cartScript} expireTimers(); })`;
  const start = `() => { Sidecall.open(); Sidecall.send("call cart.read"); ${register}; }`;
  const site = await withScript(`addEventListener("sidecall:ready", ${start});`, { attributes: "async" });
  const loaded = page.waitForEvent("domcontentloaded");
  await page.route("**/embed.js", (route) => loaded.then(() => route.continue()));
  await expectText((await visit(page, site)).log).toContain("Result: []");
});

test("a tool that leaves the page is answered by the next one, with that page's tools", async ({ page }) => {
  const site = await withScript(`Sidecall.registerTool("navigate", () => { location.href = "/cart"; return "moved"; });
    if (location.pathname === "/cart") ${cartScript}`);
  const chat = await visit(page, site);
  // However long the next page takes to load, this one does not conclude that it is staying.
  await holdPageTimers(page, 5_000);
  await chat.say("call navigate");
  await page.waitForURL("**/cart");
  await expectText(chat.log).toMatch(/Result: "moved"$/);
});

test("a call with no handler waits a moment for one, and then fails", async ({ page }) => {
  const chat = await visit(page, await withScript(""));
  const register = () =>
    page.evaluate(() => Object.assign(window, { undo: Sidecall.registerTool("pay", () => "paid") }) && 0);
  async function approveWithNoHandler() {
    await chat.say("call pay");
    await chat.button("Approve").waitFor();
    await page.evaluate("undo()");
    await chat.button("Approve").click();
  }
  const startClock = await stopPageClock(page);
  await register();
  await approveWithNoHandler();
  await chat.call("pay", "requested").waitFor();
  await register();
  await expectText(chat.log).toContain('Result: "paid"');
  await startClock();
  await approveWithNoHandler();
  await chat.call("pay", "failed").waitFor();
  expect(await chat.call("pay", "failed").innerText()).not.toContain("handler");
  await expectText(chat.log).toMatch(/Result: .*the page has no handler for it/);
});

test("a page declares a tool of its own, and a bad registration says what is wrong", async ({ page }) => {
  const declaration = '{ description: "Reads the title.", effect: "read-only", input: { type: "object" } }';
  const chat = await visit(page, await withScript(`Sidecall.registerTool("title", () => "Boots", ${declaration});`));
  await chat.say("call title");
  await expectText(chat.log).toContain('Result: "Boots"');
  await expect(page.evaluate(() => Sidecall.registerTool("title"))).rejects.toThrow("title needs a function");
  await page.evaluate(() => Sidecall.reset());
  await expectText(chat.log).toBe("How can I help?");
});

const noteScript = `Sidecall.registerWidget("Note", ({ props, status, sendAction }) => status === "streaming"
  ? "<i>Coming</i>"
  : Object.assign(document.createElement("p"), { textContent: props.text, onclick: () => sendAction("like", {}) }));`;

test("a widget is plain DOM in the page's styles, sends actions, and may register late or throw", async ({ page }) => {
  const site = await withScript(noteScript);
  const chat = await visit(page, site);
  await chat.say("note");
  const note = page.getByText("A note that streams in pieces");
  await note.click();
  await expectText(chat.log).toContain("Heard like");
  expect(await note.evaluate((element) => getComputedStyle(element).color)).toBe("rgb(0, 0, 255)");

  site.script = "";
  await page.reload();
  await expectText(chat.log).toContain("This page cannot show Note.");
  await page.evaluate(`Sidecall.registerWidget("Note", () => { throw new Error("deliberate"); }), 0`);
  await expectText(chat.log).toContain("Note could not be shown.");
  await page.evaluate(`Sidecall.registerWidget("Note", () => "<b>text</b>"), 0`);
  await page.getByText("<b>text</b>").waitFor();
  await page.evaluate(() => Sidecall.reset());
  await expectCount(page.locator("sidecall-chat > [slot]")).toBe(0);
});

test("a human tool's form keeps what is typed, and gives way to the default card once answered", async ({ page }) => {
  const site = await withScript(`Sidecall.registerHumanTool("ask", ({ status, respond }) => status === "requested" &&
    Object.assign(document.createElement("input"), { onchange: (event) => respond(event.target.value) }));`);
  const chat = await visit(page, site);
  await chat.say("call ask");
  await page.locator("[slot] input").pressSequentially("4");
  await page.evaluate(() => Sidecall.registerTool("cart.read", () => []) && 0);
  await page.locator("[slot] input").pressSequentially("2\n");
  await expectText(chat.log).toMatch(/You answered Ask\s+Result: "?42"?$/);
  await expectCount(page.locator("[slot] input")).toBe(0);
});

test("under a strict policy, with resets and a 10 px root font, no style crosses and no shortcut fires", async ({
  page,
}) => {
  const site = await withScript(`window.keys = []; for (const type of ["keydown", "keypress", "keyup"])
    document.addEventListener(type, ({ key }) => key.length === 1 && keys.push(key));`);
  const chat = await visit(page, site);
  await chat.bubble.click();
  await expectFocus(chat.field).toBe(true);
  await page.keyboard.type("s/");
  await page.keyboard.press("Enter");
  const styleOf = (locator) =>
    locator.evaluate((element) => {
      const { color, fontSize, letterSpacing, textAlign } = getComputedStyle(element);
      return [color, fontSize, letterSpacing, textAlign].join(" ");
    });
  await expect.poll(() => styleOf(chat.log.getByText("Heard s/"))).toBe("rgb(24, 24, 27) 15px normal start");
  expect(await styleOf(page.getByText("Shop"))).toBe("rgb(0, 0, 255) 10px 3px center");
  expect(await chat.bubble.boundingBox()).toMatchObject({ width: 52, height: 52 });
  expect(await page.evaluate(() => keys)).toEqual([]);
});

test("the tag sets the language, words, colour and side", async ({ page }) => {
  const attributes =
    'data-locale="tr-TR" data-title="Welt" data-greeting="Selam" data-color="gold" data-position="left" data-strings=\'{"approve":"Evet"}\'';
  const chat = await visit(page, await withScript('Sidecall.registerTool("pay", () => 1);', { attributes }));
  const bubble = page.getByRole("button", { name: "Welt sohbetini aç" });
  await bubble.click();
  await page.getByPlaceholder("Bir şey sorun").fill("call pay");
  await page.getByRole("button", { name: "Gönder" }).click();
  await expectText(chat.log).toMatch(/^Selam\s+call pay\s+Pay onayınızı bekliyor/);
  await chat.button("Evet").click();
  await expectText(chat.log).toContain("Yapıldı: Pay");
  expect(await chat.panel.getAttribute("lang")).toBe("tr-TR");
  expect((await bubble.boundingBox()).x).toBe(20);
  const colours = await bubble.evaluate((element) =>
    ["backgroundColor", "color"].map((name) => getComputedStyle(element)[name]),
  );
  expect(colours).toEqual(["rgb(255, 215, 0)", "oklch(0 0 0)"]);
});

test("it works on plain HTTP under a LAN name, with storage blocked", async ({ page }) => {
  await blockStorage(page);
  const chat = await visit(
    page,
    await withScript('Sidecall.registerTool("cart.read", () => 3);', { host: "shop.lan" }),
  );
  expect(await page.evaluate(() => isSecureContext)).toBe(false);
  await chat.say("call cart.read");
  await expectText(chat.log).toContain("Result: 3");
  await chat.say("again");
  await expectText(chat.log).toMatch(/Result: 3.*Heard again$/s);
});

test("the page gives context, a failed answer is retried, and a tool's question can be dismissed", async ({ page }) => {
  const site = await withScript(
    `Sidecall.setContext("product", "boots"); mend = Sidecall.setContext("isBroken", true);`,
  );
  const chat = await visit(page, site);
  await chat.say("look");
  await chat.button("Retry").waitFor();
  await page.evaluate("mend()");
  await chat.button("Retry").click();
  await expectText(chat.log).toMatch(/^look\s+Sees boots\s+Manual docs.example$/);
  expect(await chat.log.getByRole("link").getAttribute("href")).toBe("https://docs.example/a");
  await chat.say("call book");
  await chat.button("Dismiss").click();
  await expectText(chat.log).toContain('Result: {"status":"cancelled"}');
});

test("a call runs only in the scope in which its tool was offered", async ({ page }) => {
  const site = await withScript(`window.ticket = 1; window.runs = [];
    Sidecall.registerTool("pay", () => runs.push(ticket), { scope: () => ticket });`);
  const chat = await visit(page, site);
  await chat.say("call pay");
  await chat.button("Approve").waitFor();
  await page.evaluate("ticket = 2");
  await chat.button("Approve").click();
  await chat.call("pay", "cancelled").waitFor();
  await chat.say("call pay");
  await chat.button("Approve").click();
  await chat.call("pay", "succeeded").waitFor();
  expect(await page.evaluate("runs")).toEqual([2]);
});
