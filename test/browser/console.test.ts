import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import { Rating } from "sidecall/protocol";
import { implement } from "sidecall/server";
import { scriptedModel } from "sidecall/testing";
import { expect, onTestFinished } from "vitest";
import { backendTool, startApp, temporaryDatabase } from "../session/app.js";
import { finish, manualModel, text } from "../session/models.js";
import { chatIn, expectCount, expectText, test } from "./browser.js";

const cli = resolve("dist/server/cli/main.js");

function sidecall(...args) {
  return new Promise((resolve) =>
    execFile(process.execPath, [cli, ...args], (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    ),
  );
}

async function startDemo(database) {
  const child = spawn(process.execPath, [cli, "demo", "--port", "0", "--db", database]);
  const exited = once(child, "exit");
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await exited;
  });
  for await (const line of createInterface(child.stdout)) {
    const link = /http:\S+#token=\S+/.exec(line)?.[0];
    if (link) return link;
  }
  throw new Error("The demo printed no link to its console.");
}

async function signIn(page, app, { prefix = "", tenantId = undefined } = {}) {
  const { key, token } = await app.sidecall.keys.create({ kind: "management", tenantId });
  await page.goto(`${app.url}${prefix}/console/#token=${token}`);
  return key;
}

const button = (page, name) => page.getByRole("button", { name, exact: true });
const link = (page, name) => page.getByRole("link", { name, exact: true });

test("a shop conversation is found, scrubbed through, exported and replayed", { timeout: 90_000 }, async ({
  page,
  context,
}) => {
  const database = temporaryDatabase();
  const consoleLink = await startDemo(database);
  await page.goto(new URL(consoleLink).origin);
  const shop = chatIn(page);
  await shop.say("add boots to cart");
  await expectText(shop.log).toContain("I added the Ridge Hiker");
  await shop.say("cancel my order");
  await shop.button("Approve").click();
  await expectText(shop.log).toContain("Order W-1042 is cancelled.");
  // The text is whole before its run has ended.
  await expectCount(shop.stop).toBe(0);

  const admin = await context.newPage();
  const requested = [];
  admin.on("request", (request) => requested.push(request.url()));
  await admin.goto(consoleLink);
  await admin.getByLabel("State").selectOption("failed");
  await admin.getByText("No session matches.").waitFor();
  await admin.getByLabel("State").selectOption("completed");
  await link(admin, "add boots to cart").click();
  const transcript = chatIn(admin);
  await expectText(transcript.log).toMatch(/I added the Ridge Hiker.*Order W-1042 is cancelled\./s);
  expect([admin.url(), ...requested].join()).not.toContain("mk_");

  const slider = admin.getByRole("slider", { name: "History" });
  await slider.press("Home");
  await expectText(transcript.log).toBe("add boots to cart");
  await admin.getByRole("button", { name: /order\.cancel awaiting approval/ }).click();
  expect(await transcript.button("Approve").isDisabled()).toBe(true);
  // Another record, such as the page's word that it has read the chat, may lie between the two.
  const executing = transcript.call("order.cancel", "executing");
  await expect.poll(() => slider.press("ArrowRight").then(() => executing.count())).toBe(1);
  await button(admin, "Live").click();
  await expectText(transcript.log).toContain("is cancelled.");

  await button(admin, "Approvals").click();
  await expectText(admin.getByRole("row").nth(1)).toMatch(/order\.cancel.*W-1042.*approved.*the user.*\d:\d\d/s);
  await link(admin, "Step 2 and its prompt").click();
  await expectText(admin.locator(".prompt")).toMatch(/assistant of Welt.*cart_add\(.*cart_add → /s);

  const [download] = await Promise.all([admin.waitForEvent("download"), button(admin, "Export").click()]);
  const folder = mkdtempSync(join(tmpdir(), "sidecall-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const file = join(folder, download.suggestedFilename());
  await download.saveAs(file);
  const exported = await sidecall("export", download.suggestedFilename().replace(".jsonl", ""), "--db", database);
  expect(exported.stdout.match(/"result":\{.*?\}/g)).toEqual(readFileSync(file, "utf8").match(/"result":\{.*?\}/g));

  const config = join(folder, "changed.mjs");
  writeFileSync(
    config,
    `import { createDemo } from "${pathToFileURL("dist/web/shop/demo.js")}";
     const { shop } = createDemo().options.agents;
     const tools = shop.tools.map((tool) => (tool.name === "order.cancel" ? { ...tool, approval: false } : tool));
     export default { agents: { shop: { ...shop, tools } } };`,
  );
  const [same, changed] = await Promise.all([
    sidecall("replay", file, "--demo"),
    sidecall("replay", file, "--config", config),
  ]);
  expect(same).toMatchObject({ code: 0, stdout: expect.stringContaining("Replayed 2 turns: no difference.") });
  expect(changed.code).toBe(1);
  expect(changed.stdout.match(/^[-+].*/gm)).toEqual([
    '- call order.cancel {"orderId":"W-1042"} (asks for approval)',
    '+ call order.cancel {"orderId":"W-1042"}',
  ]);
});

test("under a prefix, a session shows live and as text, holds still when scrubbed, and goes when deleted", async ({
  page,
}) => {
  const model = manualModel();
  const app = await startApp({ model }, { prefix: "/assistant" });
  const user = app.sidecall.as({ userId: "<i>ann</i>" });
  const markup = '<img src="/x" onerror="alert(1)">';
  const { sessionId } = await user.sendMessage({ text: markup });
  await signIn(page, app, { prefix: "/assistant" });
  await link(page, markup).click();
  const { log } = chatIn(page);
  const request = await model.next();
  request.write(text("<b>One</b>"));
  await expectText(log).toMatch(/<img src.*<b>One<\/b>/s);
  await page.getByRole("slider").press("Home");
  request.end(text(" two"), finish());
  await page.getByRole("button", { name: /run completed/ }).waitFor();
  await expectText(log).toBe(markup);
  await button(page, "Live").click();
  await expectText(log).toContain("</b> two");
  await user.setFeedback({ sessionId, itemId: 2, feedback: { rating: Rating.DOWN, comment: "<i>Wrong</i>" } });
  const { attachment } = await user.uploadAttachment({ sessionId, name: "<i>a.txt", data: Buffer.from("a") });
  await user.sendMessage({ sessionId, attachmentIds: [attachment.id] });
  await expectText(log).toMatch(/<i>Wrong<\/i>.*<i>a\.txt/s);
  expect(await page.locator("main img, main i").count()).toBe(0);
  await user.deleteSession({ sessionId });
  await expectText(page.getByRole("alert")).toMatch(/^There is no such session/);
  await expectCount(log).toBe(0);
});

test("agents, activity and keys show, masked and accessible, and a revoked token signs out", {
  timeout: 60_000,
}, async ({ page }) => {
  const vault = implement(backendTool("vault", { effect: "sensitive" }), () => "SECRET");
  const app = await startApp({
    model: scriptedModel([{ call: vault, input: { pin: "SECRET" } }, "Open."]),
    tools: [vault],
  });
  const ann = app.as("ann@t");
  const { sessionId, turn } = await ann.sendMessage({ text: "open it", wait: true });
  await ann.decideApproval({ sessionId, callId: turn.pendingCalls[0].callId, approved: true, wait: true });
  const axe = readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8");
  const expectAccessible = async () =>
    expect(
      await page.evaluate(
        `${axe};axe.run().then(({ violations }) => violations.map(({ id, nodes }) => id + nodes[0].html))`,
      ),
    ).toEqual([]);

  const response = await page.goto(`${app.url}/console`);
  expect(response.headers()["content-security-policy"]).toMatch(/^default-src 'none'; script-src 'self';/);
  await page.getByLabel("Management token").fill("wrong");
  await button(page, "Sign in").click();
  await expectText(page.getByRole("alert")).toMatch(/^Signed out/);
  const key = await signIn(page, app, { tenantId: "t" });
  await link(page, "open it").click();
  await page.locator("[data-tool=vault] summary").click();
  await expectText(chatIn(page).log).toContain("(masked)");
  expect(await page.content()).not.toContain("SECRET");
  await expectAccessible();

  await link(page, "Agents").click();
  await expectText(page.getByRole("row").nth(1)).toMatch(/vault.*backend.*sensitive.*always/s);
  await link(page, "Activity").click();
  await page.getByText("in 2 requests").waitFor();
  await expectCount(page.getByRole("figure", { name: "Mean tool latency" }).getByRole("link")).toBe(1);
  await expectAccessible();

  await link(page, "Keys").click();
  await button(page, "Create key").click();
  await expectText(page.getByRole("alert")).toContain("needs at least one agent and one origin");
  await page.getByLabel("Kind").selectOption("secret");
  await page.getByLabel("Tenant").fill("other");
  await button(page, "Create key").click();
  await expectText(page.getByRole("alert")).toBe("This token reaches only its own tenant.");
  await page.getByLabel("Tenant").clear();
  await button(page, "Create key").click();
  await expectText(page.getByRole("status")).toMatch(/sk_\w+/);
  await expectText(page.getByRole("table")).toMatch(/secret.*every agent.*management.*its tenant/s);
  await expectAccessible();
  page.once("dialog", (dialog) => dialog.accept());
  await button(page, `Revoke ${key.id}`).click();
  await expectText(page.getByRole("alert")).toMatch(/^Signed out.*revoked/);
});

test("`console: false` leaves the path to the app", async () => {
  const app = await startApp({ model: scriptedModel([]) }, { console: false });
  expect((await fetch(`${app.url}/console`)).status).toBe(404);
});
