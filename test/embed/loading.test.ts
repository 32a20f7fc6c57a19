import { copyFileSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect } from "vitest";
import { buildEmbed } from "../../scripts/build-embed.mjs";
import { blockStorage, expectCount, expectFocus, expectText, holdPageTimers, test } from "../browser/browser.js";
import { cartScript, serve, serveBuild, startSite, tokenOf, trustedTypes, visit } from "./site.js";

const [otherBuild, lonelyCopy] = ["other", "lonely"].map((name) => mkdtempSync(join(tmpdir(), `embed-${name}-`)));

beforeAll(async () => {
  // It has other names for much that is inside it, so that nothing works by sharing more than the handover.
  await buildEmbed(otherBuild, {
    mangleProps: /^(getStore|setDraft|conversationKey|inside|basePrefix|visitorSecret|isUsed)$/,
  });
  copyFileSync("dist/embed.js", join(lonelyCopy, "embed.js"));
});
afterAll(() => {
  for (const folder of [otherBuild, lonelyCopy]) rmSync(folder, { recursive: true });
});

async function expectCartRead(chat) {
  await chat.say("call cart.read");
  await expectText(chat.log).toContain("Result: []");
}

test("a page view downloads only embed.js, and a tool runs with the panel never opened", async ({ page }) => {
  const site = await startSite();
  site.script = 'Sidecall.registerTool("cart.read", () => (document.title = "ran"));';
  const chat = await visit(page, site);
  await chat.bubble.waitFor();
  expect(site.downloads).toEqual(["embed.js"]);
  await page.evaluate('Sidecall.send("call cart.read")');
  await expect.poll(() => site.posts("SubmitToolResult")).toHaveLength(1);
  expect([await page.title(), await page.locator(".sc-panel").count()]).toEqual(["ran", 0]);
  await chat.bubble.click();
  await expectText(chat.log).toContain('Result: "ran"');
  await expectFocus(chat.field).toBe(true);
  expect(site.downloads).toEqual(["embed.js", "embed-chat.js"]);
});

test("the panel has the list of conversations, edits, files, ratings and forms", async ({ page }) => {
  const chat = await visit(page, await startSite());
  await chat.say("one");
  await chat.button("Good answer").click();
  await expectCount(chat.log.locator("[aria-pressed=true]")).toBe(1);
  await chat.log.getByText("one", { exact: true }).hover();
  await chat.button("Edit").click();
  await chat.log.getByRole("textbox").fill("two");
  await page.keyboard.press("Enter");
  await expectText(chat.log).toMatch(/^two\s+Heard two$/);
  expect(await chat.field.getAttribute("rows")).toBe("1");

  await page.evaluate("Sidecall.newConversation()");
  await expectText(chat.log).toBe("How can I help?");
  await page.locator("[type=file]").setInputFiles({ name: "a.txt", mimeType: "text/plain", buffer: Buffer.from("A") });
  await expect.poll(() => chat.panel.getByRole("button", { name: "Send" }).isEnabled()).toBe(true);
  await chat.say("see");
  await expectText(chat.log).toMatch(/a\.txt.*Heard/s);
  await chat.say("call book");
  await chat.button("Submit").click();
  await expectText(chat.log).toContain('"status":"answered"');

  await page.getByRole("button", { name: "Conversations" }).click();
  await chat.panel.getByRole("button", { name: /^(one|two)/ }).click();
  await expectText(chat.log).toMatch(/^two\s+Heard two$/);
});

test.for(["'nonce-abc'", "'nonce-abc' 'strict-dynamic'"])("it loads under script-src %s", async (sources, { page }) => {
  const site = await startSite({ attributes: 'nonce="abc"' });
  site.policy = `default-src 'none'; script-src ${sources}; connect-src ${site.server}; ${trustedTypes}`;
  site.html = (tag) => `${tag}<script nonce="abc">${cartScript}</script>`;
  await expectCartRead(await visit(page, site));
});

test.for([
  ["both files", () => "dist", []],
  ["embed.js alone", () => lonelyCopy, ["embed-chat.js"]],
])("a CDN may hold %s", async ([, folder, fromServer], { page }) => {
  const site = await startSite();
  const cdn = await serve("127.0.0.1", (request, response) => serveBuild(folder(), request, response));
  site.scriptFolder = `${cdn}/vendor`;
  site.attributes = `data-server="${site.server}" data-prefix="/assistant"`;
  site.policy = site.policy.replace("script-src", `script-src ${cdn}`);
  await expectCartRead(await visit(page, site));
  expect(site.downloads).toEqual(fromServer);
});

test("a chat that fails to load says so, and loads at Retry or when it is opened again", async ({ context }) => {
  // Not the `page` fixture, since the failure is logged.
  const page = await context.newPage();
  const site = await startSite();
  site.build = (name) => (name === "embed.js" ? "dist" : lonelyCopy);
  const chat = await visit(page, site);
  const note = page.getByRole("alert");
  const attempts = () => expect.poll(() => site.downloads.length - 1);
  await chat.bubble.click();
  await expectText(note).toMatch(/^The chat could not be loaded/);
  await note.getByRole("button", { name: "Dismiss" }).click();
  await expectCount(note).toBe(0);
  await chat.bubble.click();
  await attempts().toBe(2);
  await note.waitFor();
  site.build = undefined;
  await note.getByRole("button", { name: "Retry" }).click();
  await expectFocus(chat.field).toBe(true);
  await expectCartRead(chat);
  await page.close();
});

test("a message that cannot load the chat is rejected, and the next one loads it", async ({ context }) => {
  const page = await context.newPage();
  const site = await startSite();
  site.build = (name) => (name === "embed.js" ? "dist" : lonelyCopy);
  const chat = await visit(page, site);
  await expect(page.evaluate('Sidecall.send("one")')).rejects.toThrow("embed-chat.js");
  site.build = undefined;
  await page.evaluate('Sidecall.send("two")');
  await chat.bubble.click();
  await expectText(chat.log).toMatch(/^two\s+Heard two$/);
  await page.close();
});

test("a tool that leaves the page is answered by the next, with the panel never opened", async ({ page }) => {
  const site = await startSite();
  site.script = `${cartScript} Sidecall.registerTool("navigate", () => { location.href = "/cart"; return "moved" })`;
  await visit(page, site);
  await holdPageTimers(page, 5_000);
  await page.evaluate('void Sidecall.send("call navigate")');
  await page.waitForURL("**/cart");
  await expect.poll(() => site.posts("SubmitToolResult")).not.toEqual([]);
});

test.for(["reset", "newConversation"])("%s works before the chat has loaded", async (method, { page }) => {
  const site = await startSite();
  const chat = await visit(page, site);
  await expectCartRead(chat);
  site.script = `Sidecall.${method}(); Sidecall.send("fresh")`;
  await page.reload();
  await expectText(chat.log).toMatch(/^fresh\s+Heard fresh$/);
});

test.for([
  ["an older page opens the new chat", () => [otherBuild, "dist"], false],
  ["a newer page reaches a node that is still old", () => ["dist", otherBuild], false],
  ["a page with storage blocked opens the new chat", () => [otherBuild, "dist"], true],
])("after a deploy, %s, with its user and all that it has registered", async ([, builds, isBlocked], { page }) => {
  if (isBlocked) await blockStorage(page);
  const site = await startSite();
  site.script = `Sidecall.identify("ann", () => "${await tokenOf("ann")}");
    Sidecall.registerWidget("Note", ({ props }) => props.text);
    Sidecall.registerTool("pay", () => 1)();
    Sidecall.setContext("product", "sandals");
    window.forgetCart = Sidecall.registerTool("cart.read", () => []);
    Sidecall.setContext("product", "boots");`;
  site.build = () => builds()[0];
  const chat = await visit(page, site);
  await chat.bubble.waitFor();
  site.build = () => builds()[1];
  await chat.say("look");
  await expectText(chat.log).toMatch(/^look\s+Sees boots/);
  await expectCount(page.locator("sidecall-chat")).toBe(1);

  await expectCartRead(chat);
  await chat.say("note");
  await page.getByText("A note that streams in pieces").waitFor();
  await chat.say("call pay");
  await expectText(chat.log).toMatch(/not available/);
  await page.evaluate('forgetCart(), Sidecall.send("call book")');
  await chat.button("Submit").click();
  await expectText(chat.log).toMatch(/answered.*\(no cart\)$/);
  expect(site.posts("SendMessage").every(({ request }) => request.headers.authorization)).toBe(true);
});
