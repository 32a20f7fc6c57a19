import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { scriptedModel } from "sidecall/testing";
import { expect, test } from "vitest";
import { startApp, temporaryDatabase } from "../session/app.js";

function sidecall(cwd, args, input = "") {
  const command = [resolve("dist/server/cli/main.js"), ...args];
  const { status, stdout, stderr } = spawnSync(process.execPath, command, { cwd, input, encoding: "utf8" });
  return `${status} ${stdout}${stderr}`;
}

test("an export is piped into a replay with another prompt and model", { timeout: 60_000 }, async () => {
  const app = await startApp({ model: scriptedModel(["Hello."]) });
  const { sessionId } = await app.ask("hi");
  const folder = dirname(temporaryDatabase());
  const testing = `import { scriptedModel } from "${pathToFileURL("dist/server/testing/index.js")}";`;
  const files = {
    "sidecall.config.mjs": `${testing} export default { agents: { other: { model: scriptedModel([]) } } };`,
    "model.mjs": `${testing} export default scriptedModel(({ prompt }) => prompt[0].content);`,
    "prompt.txt": "Be brief.",
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  const exported = sidecall(folder, ["export", sessionId, "--db", app.database]).replace(/^0 /, "");

  expect(sidecall(folder, ["replay", "-"], exported)).toMatch(/^1 .*no agent "test". Give --agent one of: other/);
  const changes = ["--agent", "other", "--instructions", "prompt.txt", "--model-module", "model.mjs"];
  expect(sidecall(folder, ["replay", "-", ...changes], exported)).toMatch(
    /^0 .*- assistant: Hello\.\n\+ assistant: Be brief\..*the same calls, with other text/s,
  );
  expect(readdirSync(folder).sort()).toEqual(Object.keys(files).sort());
});

test("exporting from a file that is not there makes none", () => {
  const database = temporaryDatabase();
  expect(sidecall(".", ["export", "0".repeat(32), "--db", database])).toBe(`1 sidecall: There is no ${database}.\n`);
  expect(existsSync(database)).toBe(false);
});
