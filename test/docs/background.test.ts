import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { resolve } from "node:path";
import { promisify } from "node:util";
import { scriptedModel } from "sidecall/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { startApp } from "../session/app.js";
import { writeFiles } from "../write-files.js";
import { blocksOf } from "./pages.js";

const blocks = blocksOf("docs/background.md");

test("the programs in the guide to background work do what it says", async () => {
  // Inside the checkout, where they find their packages.
  mkdirSync(".cache", { recursive: true });
  const folder = resolve(mkdtempSync(".cache/background-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  onTestFinished(() => void vi.unstubAllGlobals());
  writeFiles(folder, Object.fromEntries(blocks.filter(({ name }) => name).map(({ name, text }) => [name, text])));
  const load = (name) => import(`${folder}/${name}.ts`);
  const jobs = [];
  const model = scriptedModel(({ text, step }) => (step === 0 && text.startsWith("{") ? JSON.parse(text) : "ok"));
  const globals = { model, exportPage: async () => {}, queue: { add: async (job) => jobs.push(job) } };
  for (const [name, value] of Object.entries(globals)) vi.stubGlobal(name, value);
  const [{ exportOrders }, { render, finish }, { agent }, { warnOfRenewal }] = await Promise.all(
    ["export", "render", "agent", "renewal"].map(load),
  );
  const authenticate = ({ headers }) => ({
    userId: headers.get("sidecall-user") ?? "ann",
    trusted: headers.get("authorization") === "Bearer secret",
  });
  const app = await startApp({ ...agent, tools: [...agent.tools, exportOrders, render] }, { authenticate });
  vi.stubGlobal("sidecall", app.sidecall);
  const use = async (call, input) => (await app.ask(JSON.stringify({ call, input }))).sessionId;
  const until = (sessionId, line) => expect.poll(() => app.lines(sessionId)).toContain(line);

  await until(await use("export"), "notice: export finished.");
  for (const _ of ["in code", "by curl"]) await use("render");
  await expect.poll(() => jobs).toHaveLength(2);
  await finish(jobs[0]);
  const { sessionId: SESSION_ID, callId: CALL_ID } = jobs[1];
  const env = { PATH: process.env.PATH, URL: app.url, SECRET_KEY: "secret", USER_ID: "ann", SESSION_ID, CALL_ID };
  await promisify(execFile)("sh", ["-c", blocks.find(({ language }) => language === "sh").text], { env });
  for (const { sessionId } of jobs) await until(sessionId, "notice: render finished.");

  const sessionId = await use("reminder.set", { text: "Tea", afterSeconds: 3_600 });
  await warnOfRenewal("ann", sessionId, new Date(Date.now() + 3_600_000));
  await app.skip(3_600_000);
  await until(sessionId, "notice: Reminder: Tea");
  await until(sessionId, "assistant: Your plan renews tomorrow.");
});
