import { readFileSync } from "node:fs";
import { timestampFromMs } from "@bufbuild/protobuf/wkt";
import axe from "axe-core";
import { strFromU8, unzipSync } from "fflate";
import { HandoffService } from "sidecall/protocol";
import { agentTool, handoffTool, implement, reminderTools } from "sidecall/server";
import { replay, scriptedModel } from "sidecall/testing";
import { expect } from "vitest";
import { splitExports } from "../../server/replay/export.js";
import { backendTool, list, startApp } from "../session/app.js";
import { reply } from "../session/state.js";
import { adminOf } from "../storage/admin.js";
import { chatIn, expectCount, expectText, test } from "./browser.js";

const button = (page, name) => page.getByRole("button", { name, exact: true });
const link = (page, name) => page.getByRole("link", { name, exact: true });

async function signIn(page, app, key = {}) {
  const { token } = await app.sidecall.keys.create({ kind: "management", ...key });
  await page.goto(`${app.url}/console#token=${token}`);
}

async function expectAccessible(page) {
  const check = "axe.run().then(({ violations }) => violations.map(({ id, nodes }) => id + nodes[0].html))";
  expect(await page.evaluate(`${axe.source};${check}`)).toEqual([]);
}

async function downloadBy(page, name) {
  const [download] = await Promise.all([page.waitForEvent("download"), button(page, name).click()]);
  return readFileSync(await download.path());
}

/** Calls the tool that a message such as `/job {"n":1}` names. */
const model = scriptedModel(({ text, step }) => {
  const [, call, input = "{}"] = /^\/(\S+)(?: (.*))?$/.exec(text) ?? [];
  if (text === "break") throw Object.assign(new Error("Invalid schema for function 'job'"), { statusCode: 422 });
  if (text === "list") return step ? [] : { widget: list, props: { title: "Boots" } };
  return call && step === 0 ? { call, input: JSON.parse(input) } : "Fine.";
});

test("an operator takes over, keeps the hold, and no reply is lost or sent twice", async ({ page }) => {
  const guards = [({ text }) => (text?.includes("swear") ? { block: "Mind your words." } : undefined)];
  const app = await startApp({ model, tools: [handoffTool({ waitMs: 3_600_000 })] }, { guards });
  const replies = async () =>
    (await app.session(sessionId)).items.flatMap(({ content: { value } }) =>
      value.role && value.operatorName ? value.text : [],
    );
  const group = (name) => page.getByRole("region", { name, exact: true });
  const [field, alert] = [page.getByRole("textbox", { name: "Reply" }), page.getByRole("alert")];
  await page.clock.install();
  page.on("dialog", (dialog) => dialog.accept());
  await signIn(page, app, { access: "reply" });
  await link(page, "Inbox").click();
  await expectText(group("Waiting")).toContain("Nobody is waiting");
  const { sessionId } = await app.ask('/handoff {"reason":"A broken heel"}');
  await expectText(group("Waiting")).toMatch(/\d+ s\s+A broken heel\s+ann/);
  expect(await page.title()).toMatch(/^\(1\) /);
  await link(page, "Sessions").click();
  await expectText(page.getByRole("table")).toContain("waits for a person");
  await page.goBack();
  await group("Waiting").getByRole("link").click();
  await field.fill("One");
  await page.getByLabel("Your name").fill("Support");
  await button(page, "Take over").click();
  await expectText(group("Yours")).toContain("Support");
  expect(await link(page, "Keys").count()).toBe(0);

  // The server stores the reply, and no answer reaches the page until it has been reloaded.
  await page.route("**/Reply", async (route) => {
    await route.fetch();
    await route.abort();
  });
  await field.press("Enter");
  await expectText(alert).toContain("Your reply is kept");
  await field.fill("Two");
  await field.press("Enter");
  await field.fill("I swear");
  await page.reload();
  await expectText(page.locator(".unsent")).toMatch(/^Sending… Two$/);
  await page.unrouteAll({ behavior: "wait" });
  await expect.poll(replies).toEqual(["One", "Two"]);
  await button(page, "Send").click();
  await expectText(alert).toBe("Not sent. Mind your words.");
  expect(await field.inputValue()).toBe("I swear");
  await expectAccessible(page);

  // Together the two spells are longer than a hold, and the operator is on another page for both.
  await link(page, "Sessions").click();
  await app.ask("hello?", { sessionId });
  await page.getByRole("link", { name: /^Inbox ?1 waiting$/ }).waitFor();
  for (const _spell of [1, 2]) {
    await app.skip(100_000);
    await Promise.all([page.waitForResponse("**/RenewHold"), page.clock.fastForward(30_000)]);
  }
  await page.goBack();
  await field.fill("Three");
  await button(page, "Send").dblclick();
  await expectText(chatIn(page).log).toMatch(/One.*Two.*Three/s);

  // A laptop sleeps, and a colleague takes the conversation for a while.
  await field.fill("Four");
  await app.skip(200_000);
  const desk = await adminOf(app, HandoffService);
  const { holdId } = await desk.takeOver({ sessionId, operatorName: "Billing" });
  await expectText(alert).toContain("Your hold on this conversation has ended.");
  await expectText(group("With others")).toContain("Billing");
  await expectCount(button(page, "Take over")).toBe(0);
  await desk.handBack({ sessionId, holdId });
  await expectText(group("Other drafts")).toContain("Four");
  await button(page, "Take over").click();
  await button(page, "Send").click();
  await expectText(chatIn(page).log).toContain("Four");
  await app.ask("thanks", { sessionId });
  await expectText(group("Yours")).toContain("needs a reply");
  await button(page, "Hand back").click();
  await expectText(chatIn(page).log).toMatch(/thanks.*Support has left.*Fine\./s);
  expect(await replies()).toEqual(["One", "Two", "Three", "Four"]);

  await app.rpc.requestHandoff({ sessionId });
  await signIn(page, app, { access: "read" });
  await page.getByRole("link", { name: /^Inbox ?1 waiting$/ }).click();
  await group("Waiting").getByRole("link").click();
  await page.getByText("The user asked for a person. This token can only read.").waitFor();
  expect(await page.locator("main textarea, main form").count()).toBe(0);
});

test("a session shows who decided, each answer's prompt, a failure's cause and all its work, and is exported", {
  timeout: 60_000,
}, async ({ page }) => {
  const job = implement(backendTool("job", { approval: false, background: true }), (_, { defer }) => defer());
  const vault = implement(backendTool("vault", { effect: "sensitive" }), () => "SECRET");
  const tools = [job, vault, implement(backendTool("refund"), () => "ok"), ...reminderTools()];
  const agents = {
    test: {
      model,
      tools: [...tools, agentTool("billing", { description: "Bills." })],
      state: [reply],
      widgets: [list],
    },
    billing: { model },
    brief: { model, contextTokens: 200 },
  };
  const app = await startApp(agents.test, { agents });
  const backend = app.sidecall.as({ userId: "ann" });
  const { sessionId } = await app.ask("hello", { agent: "test" });
  const decide = async (client, approved, more) => {
    const [{ callId }] = (await app.ask("/refund", { sessionId })).turn.pendingCalls;
    await client.decideApproval({ sessionId, callId, approved, wait: true, ...more });
  };
  await decide(backend, true);
  await decide(app.rpc, false, { reason: "Too little" });
  for (const text of [
    "list",
    "/job",
    '/reminder.set {"text":"Stretch","afterSeconds":600}',
    '/billing {"message":"Invoice 7"}',
    '/edit_reply {"append":{"body":"Dear Bo"}}',
    "break",
  ]) {
    await app.ask(text, { sessionId });
  }
  await expect.poll(() => app.lines(sessionId)).toContainEqual(expect.stringContaining("refused the request"));
  await backend.post({ sessionId, text: "Renew today", deliverTime: timestampFromMs(Date.now() + 3_600_000) });
  const secret = await app.ask("/vault", { agent: "test" });
  const long = await app.ask("long", { agent: "brief" });
  for (const _turn of [1, 2, 3]) await app.ask("words ".repeat(80), { sessionId: long.sessionId });

  await signIn(page, app);
  await link(page, "hello").click();
  const [{ log }, details] = [chatIn(page), page.getByRole("region", { name: "Details" })];
  await expectText(log).toMatch(/Approved by the app's backend\..*Declined by the user: Too little/s);
  expect(await log.textContent()).not.toMatch(/\byour?\b/i);
  await expectText(log).toMatch(/Widget List\s+Step 6 and its prompt/);
  await link(page, "Step 3 and its prompt").click();
  await expectText(page.locator(".prompt")).toMatch(/hello.*refund → "ok"\s+Tools on offer/s);
  await expectAccessible(page);
  await link(page, "Why it failed").click();
  await expectText(details.locator("[data-open=true]")).toMatch(
    /failed.*HTTP 422\s+Invalid schema.*the id [0-9a-f]{12}/s,
  );
  await button(page, "Background 4").click();
  await expectText(details).toMatch(
    /Renew today.*scheduled post\s+waiting.*job.*background\s+running.*Stretch.*Due .*reminder\s+waiting.*subagent\s+completed/s,
  );
  await expectAccessible(page);
  await button(page, "State 1").click();
  await expectText(details).toContain("Dear Bo");
  await link(page, "The session of billing").click();
  await expectText(log).toMatch(/^Invoice 7\s+Fine\./);
  await link(page, "Sessions").click();
  await link(page, "long").click();
  await button(page, "Summary 1").click();
  await expectText(details).toMatch(/In place of the items before #\d+, the model reads\s+\S/);

  await link(page, "Sessions").click();
  await page.getByLabel("Agent").selectOption("test");
  await expectCount(link(page, "long")).toBe(0);
  const exports = splitExports(String(await downloadBy(page, "Export for replay")));
  await expectText(page.getByRole("status")).toMatch(
    new RegExp(`^Saved 3 sessions.*replay of 1 session will stop.*${secret.sessionId} /vault at vault$`, "s"),
  );
  await expectAccessible(page);
  const stops = exports.map(async ({ text }, index) => {
    return (await replay(text, index < 2 ? agents.test : agents.billing, { recordedModel: true })).stopped;
  });
  expect(await Promise.all(stops)).toEqual([expect.stringContaining("vault are masked"), undefined, undefined]);
});

test("a user is exported and deleted, and nobody else who has their id", async ({ page }) => {
  const app = await startApp({ model });
  for (const token of ["ann", "ann@north", "ann@south"]) {
    const { attachment } = await app
      .as(token)
      .uploadAttachment({ name: "a.txt", data: Buffer.from(token), sessionKey: "k" });
    await app
      .as(token)
      .sendMessage({ sessionKey: "k", text: `I am ${token}.`, attachmentIds: [attachment.id], wait: true });
  }
  const counts = () =>
    Promise.all(
      ["ann", "ann@north", "ann@south"].map(async (token) => (await app.as(token).listSessions({})).sessions.length),
    );

  await signIn(page, app);
  await link(page, "I am ann@north.").click();
  await link(page, "User's data").click();
  await expectText(page.getByRole("region", { name: "Who" })).toMatch(/^ann in north\s+1 session.*ann in south/s);
  const files = Object.entries(unzipSync(await downloadBy(page, "Export their data")));
  expect(
    files.map(([path, data]) => [
      path,
      strFromU8(data)
        .match(/ann@\w+/g)
        ?.at(-1),
    ]),
  ).toEqual([
    ["conversations.txt", "ann@north"],
    [expect.stringMatching(/^files\/.*a\.txt$/), "ann@north"],
  ]);
  await expectAccessible(page);
  expect(await button(page, "Delete this user").isDisabled()).toBe(true);
  await page.getByLabel("Type “delete” to confirm").fill("delete");
  await button(page, "Delete this user").click();
  await expectText(page.getByRole("status")).toMatch(/^Deleted 1 session/);
  expect(await counts()).toEqual([1, 0, 1]);
  await page.getByLabel("Tenant").fill("");
  await button(page, "Look up").click();
  await expectText(page.getByRole("region", { name: "Delete" })).toContain("ann with no tenant: sessions");

  await signIn(page, app, { tenantId: "south", access: "reply" });
  await link(page, "Users").click();
  await page.getByLabel("User", { exact: true }).fill("ann");
  await button(page, "Look up").click();
  await expectText(page.getByRole("region", { name: "Who" })).toMatch(/^ann in south\s+1 session$/);
  expect(await button(page, "Delete this user").count()).toBe(0);
});
