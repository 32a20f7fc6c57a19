import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { resolve } from "node:path";
import { promisify } from "node:util";
import { HandoffService } from "sidecall/protocol";
import { handoffTool } from "sidecall/server";
import { scriptedModel } from "sidecall/testing";
import { expect, onTestFinished, test } from "vitest";
import { writeExample } from "../packaging/example.js";
import { clientOf, startApp } from "../session/app.js";

test("the guide's inbox and helpdesk hear of a handoff, and its script answers it", async () => {
  // Inside the checkout, so that the samples' imports resolve.
  mkdirSync(".cache", { recursive: true });
  const folder = mkdtempSync(resolve(".cache/handoff-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeExample(folder, "docs/handoff.md");
  const [{ inbox }, { connectHelpdesk }] = await Promise.all(
    ["inbox", "helpdesk"].map((name) => import(`${folder}/${name}.ts`)),
  );

  const model = scriptedModel([{ call: "handoff", input: { reason: "A broken heel" } }]);
  const app = await startApp({ model, tools: [handoffTool()] });
  const { token } = await app.sidecall.keys.create({ kind: "management", access: "reply" });
  const tickets = [];
  connectHelpdesk(app.sidecall, async (...ticket) => tickets.push(ticket));
  const pages = inbox(clientOf(app.url, `Bearer ${token}`, true, HandoffService));
  expect((await pages.next()).value).toEqual([]);

  const next = pages.next();
  const { sessionId } = await app.ask("My heel broke");
  expect((await next).value).toMatchObject([{ summary: { id: sessionId } }]);
  await expect.poll(() => tickets).toEqual([[sessionId, "A broken heel"]]);

  const env = { PATH: process.env.PATH, TOKEN: token, SERVER: app.url, SESSION: sessionId };
  await promisify(execFile)("sh", ["-e", `${folder}/desk.sh`], { env });
  expect(await app.lines(sessionId)).toContain("assistant: A new pair is on its way.");
  expect((await pages.next()).value).toEqual([]);
});
