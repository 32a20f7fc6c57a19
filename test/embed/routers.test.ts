import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { describe, expect } from "vitest";
import { expectCount, expectFocus, expectText, test } from "../browser/browser.js";
import { cartScript, startSite, visit } from "./site.js";

const require = createRequire(import.meta.url);
const turbo = require.resolve("@hotwired/turbo/dist/turbo.es2017-umd.js");
const htmx = require.resolve("htmx.org/dist/htmx.js");
const script = `
  Sidecall.registerWidget("Note", ({ props }) => props.text);
  Sidecall.registerTool("navigate", () => { document.querySelector("a").click(); return "moved" });`;

async function openSite(page, library, { isTagInBody = false, head = "" } = {}) {
  const site = await startSite();
  site.policy = "";
  site.scripts = { "/router.js": readFileSync(library), "/cart.js": cartScript };
  site.script = `if (!window.loads) { window.loads = 1; ${script} }`;
  let serial = 0;
  site.html = (tag, path) => {
    const embed = `${tag}<script src="/page.js"></script>`;
    return `<head>${head}<script src="/router.js"></script>${isTagInBody ? "" : embed}</head>
      <body hx-boost="true"><h1>At ${path}</h1><a href="/cart">Cart</a><output>${++serial}</output>
      ${path === "/cart" ? `<script>${cartScript}</script>` : ""}${isTagInBody ? embed : ""}</body>`;
  };
  const chat = await visit(page, site);
  const isAt = (path) => expectText(page.locator("h1")).toBe(`At ${path}`);
  return { chat, isAt, site };
}

const gapIn = (chat) =>
  expect.poll(() => chat.log.evaluate((log) => Math.round(log.scrollHeight - log.clientHeight - log.scrollTop)));

describe.for([
  ["Turbo", turbo],
  ["htmx", htmx],
])("with %s", ([, library]) => {
  test.for(["head", "body"])("a tag in the %s outlasts links and history, and leaves no copy", async (at, { page }) => {
    const { chat, isAt, site } = await openSite(page, library, { isTagInBody: at === "body" });
    await page.getByRole("link").click();
    await isAt("/cart");
    await chat.say("note");
    const note = page.getByText("A note that streams in pieces");
    await note.waitFor();
    for (const [step, path] of [
      ["back", "/"],
      ["forward", "/cart"],
      ["back", "/"],
    ]) {
      await page.evaluate((step) => history[step](), step);
      await isAt(path);
      await chat.say(step);
      await expectText(chat.log).toMatch(new RegExp(`Heard ${step}$`));
      expect([await page.locator("sidecall-chat").count(), await note.count()]).toEqual([1, 1]);
    }
    expect(site.downloads.filter((name) => name !== "embed.js")).toEqual(["embed-chat.js"]);
  });

  test("a tool's link gives the model the new page's tools, and the user keeps the caret and their place", async ({
    page,
  }) => {
    const { chat, isAt } = await openSite(page, library);
    await chat.say("line\n\n".repeat(40));
    await chat.button("Regenerate").waitFor();
    // A slow page, which arrives long after the handler has returned.
    await page.route("**/cart", (route) => setTimeout(() => route.continue(), 400));
    await chat.say("call navigate");
    await page.keyboard.type("one ");
    await isAt("/cart");
    await expectText(chat.log).toMatch(/Result: "moved"$/);
    await expectFocus(chat.field).toBe(true);
    await page.keyboard.type("two");
    expect(await chat.field.inputValue()).toBe("one two");
    await gapIn(chat).toBe(0);
  });

  test("a page that is left with a modal open gives the chat back", async ({ page }) => {
    const { chat, isAt } = await openSite(page, library);
    await chat.say("one");
    await page.evaluate(() => document.body.appendChild(document.createElement("dialog")).showModal());
    await expectCount(page.locator("dialog sidecall-chat")).toBe(1);
    await page.evaluate(() => document.querySelector("a").click());
    await isAt("/cart");
    await chat.say("two");
    await page.evaluate("history.back()");
    await isAt("/");
    await chat.say("three");
    await expectText(chat.log).toMatch(/Heard one.*Heard two.*Heard three$/s);
    await expectCount(page.locator("sidecall-chat")).toBe(1);
  });
});

test("a refresh that Turbo morphs leaves the chat as it is", async ({ page }) => {
  const { chat } = await openSite(page, turbo, { head: '<meta name="turbo-refresh-method" content="morph">' });
  await chat.say("note");
  await page.getByText("A note that streams in pieces").waitFor();
  await page.keyboard.type("one ");
  await page.evaluate(async () => {
    const morphed = new Promise((resolve) => addEventListener("turbo:morph", resolve));
    Turbo.visit(location.href, { action: "replace" });
    await morphed;
  });
  await page.keyboard.type("two");
  expect(await chat.field.inputValue()).toBe("one two");
  await expectCount(page.getByText("A note that streams in pieces")).toBe(1);
});
