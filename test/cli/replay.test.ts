import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { scriptedModel } from "sidecall/testing";
import { expect, test } from "vitest";
import { startApp, temporaryDatabase } from "../session/app.js";

function sidecall(cwd, args, input: string | Buffer = "") {
  const command = [resolve("dist/server/cli/main.js"), ...args];
  const { status, stdout, stderr } = spawnSync(process.execPath, command, { cwd, input, encoding: "utf8" });
  return `${status} ${stdout}${stderr}`;
}

/** As a redirect in Windows PowerShell writes it. */
const utf16 = (text) => Buffer.from(`\ufeff${text}`, "utf16le");

test("an export is piped into a replay with another prompt and model", async () => {
  const app = await startApp({ model: scriptedModel(["Hello."]) });
  const { sessionId } = await app.ask("hi");
  const folder = dirname(temporaryDatabase());
  const testing = `import { scriptedModel } from "${pathToFileURL("dist/server/testing/index.js")}";`;
  const files = {
    "sidecall.config.mjs": `${testing} export default { agents: { other: { model: scriptedModel([]) } } };`,
    "model.mjs": `${testing} export default scriptedModel(({ prompt }) => prompt[0].content);`,
    "prompt.txt": utf16("Be brief."),
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  const exported = sidecall(folder, ["export", sessionId, "--db", app.database]).replace(/^0 /, "");

  expect(sidecall(folder, ["replay", "-"], exported)).toMatch(/^1 .*no agent "test". Give --agent one of: other/);
  const changes = ["--agent", "other", "--instructions", "prompt.txt", "--model-module", "model.mjs"];
  expect(sidecall(folder, ["replay", "-", ...changes], utf16(exported))).toMatch(
    /^0 .*- assistant: Hello\.\n\+ assistant: Be brief\..*the same calls, with other text/s,
  );
  expect(readdirSync(folder).sort()).toEqual(Object.keys(files).sort());
});

test("a folder runs in parallel to one summary and a JUnit file, whatever is wrong with some of it", async () => {
  const app = await startApp({ model: scriptedModel(({ text }) => `About ${text}`) });
  const record = async (text) => app.sidecall.exportSession((await app.ask(text)).sessionId);
  const [same, text, calls, cut] = await Promise.all(["same", "text", "<calls> & \uffff", "cut"].map(record));
  const idOf = (exported) => JSON.parse(exported.split("\n")[0]).header.sessionId;
  const folder = dirname(temporaryDatabase());
  mkdirSync(join(folder, "runs/more.jsonl"), { recursive: true });
  const files = {
    // No answer is given until three sessions have asked for one.
    "sidecall.config.mjs": `import { scriptedModel } from "${pathToFileURL("dist/server/testing/index.js")}";
      const waiting = [];
      const model = scriptedModel(async ({ text }) => {
        await new Promise((go) => waiting.push(go) >= 3 && waiting.forEach((each) => each()));
        return text === "same" ? "About same" : text === "text" ? "Other" : { call: "cart" };
      });
      export default { agents: { test: { model, maxSteps: 1 } } };`,
    "runs/a.jsonl": Buffer.from([0xe9, 0x0a]),
    "runs/b.jsonl": `${same}${cut.slice(0, -9)}\n${text}`,
    "runs/more.jsonl/c.JSONL": utf16(calls),
    "runs/._b.jsonl": "\0",
    "runs/notes.txt": "",
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);

  const output = sidecall(folder, ["replay", "runs", "--jobs", "3", "--junit", "out/junit.xml"]);
  const badLine = `${same}${cut}`.split("\n").length - 1;
  expect(output).toContain(`=== runs/b.jsonl#${idOf(cut)}\nLine ${badLine} is not a line of an exported session`);
  expect(output).toMatch(/^1 === runs.a.jsonl\nruns.a.jsonl is not text in UTF-8/);
  expect(output).toMatch(/\n5 sessions: 1 same, 1 other text, 1 stopped, 2 not replayed\.\nTokens: [1-9]/);
  expect(output.match(/^\[\d\/5\]/gm)).toEqual(["[1/5]", "[2/5]", "[3/5]", "[4/5]", "[5/5]"]);
  const junit = readFileSync(join(folder, "out/junit.xml"), "utf8");
  expect(junit).toContain('<testsuites tests="5" failures="1" errors="2"');
  expect(junit).toMatch(/name="runs.more.jsonl.c.JSONL".*<failure .*user: &#60;calls&#62; &#38; \ufffd/s);

  expect(sidecall(folder, ["replay", "-", "--recorded-model"], same + text)).toMatch(/^0 2 sessions: 2 same\.\n\[/);
  expect(sidecall(folder, ["replay", "out"])).toBe("1 sidecall: There is no .jsonl file in out.\n");
});

test("a prompt is not tried on a model that does not read it", () => {
  expect(sidecall(".", ["replay", "a.jsonl", "--recorded-model", "--instructions", "prompt.txt"])).toMatch(
    /^2 sidecall: --recorded-model reads no prompt/,
  );
});

test("exporting from a file that is not there makes none", () => {
  const database = temporaryDatabase();
  expect(sidecall(".", ["export", "0".repeat(32), "--db", database])).toBe(`1 sidecall: There is no ${database}.\n`);
  expect(existsSync(database)).toBe(false);
});
