import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, writeFileSync } from "node:fs";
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

test("an export is piped into a replay with another prompt and model", { timeout: 60_000 }, async () => {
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
