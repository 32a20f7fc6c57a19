import { spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { expect, test } from "vitest";
import { temporaryDatabase } from "../database.js";
import { writeFiles } from "../write-files.js";

const config = `
  import { defineTool, defineWidgetSchema } from "sidecall";
  import { z } from "zod";
  const add = defineTool({ name: "cart.add", description: "Add.", output: z.object({ count: z.number() }) });
  const ban = defineTool({ name: "ban", description: "Ban." });
  const list = defineWidgetSchema({ name: "List", description: "", props: z.object({}), actions: { pick: z.object({}) } });
  const model = () => { throw new Error("not to be called"); };
  export default { agents: {
    shop: { model, tools: [add], widgets: [list] },
    desk: { model, tools: ({ user }) => (user.claims?.admin ? [ban] : []) },
  } };`;

function createApp() {
  const cwd = dirname(temporaryDatabase());
  mkdirSync(join(cwd, "node_modules"));
  symlinkSync(resolve("."), join(cwd, "node_modules/sidecall"));
  symlinkSync(resolve("node_modules/zod"), join(cwd, "node_modules/zod"));
  const write = (text: string) => writeFiles(cwd, { "app/config.mjs": text });
  write(config);
  function breaking(...args: string[]) {
    const command = [resolve("dist/server/cli/main.js"), "breaking", "--config", "app/config.mjs", ...args];
    const { status, stdout, stderr } = spawnSync(process.execPath, command, { cwd, encoding: "utf8" });
    return { status, stdout, stderr };
  }
  return { folder: join(cwd, "app"), write, breaking };
}

test("a config is compared with its snapshot, until that is updated", { timeout: 60_000 }, () => {
  const { folder, write, breaking } = createApp();
  const admin = ["--user", '{"userId": "ci", "claims": {"admin": true}}'];
  expect(breaking("--update", ...admin).stdout).toBe("Wrote 3 tools and widgets to app/sidecall.contracts.json.\n");
  expect(readdirSync(folder).sort()).toEqual(["config.mjs", "sidecall.contracts.json"]);

  write(config.replace("count:", "total: z.number(), count:").replace("pick", "choose").replace('"ban"', '"block"'));
  expect(breaking(...admin)).toEqual({
    status: 1,
    stdout: `Tool "ban" of agent "desk": was removed or renamed
Tool "cart.add" of agent "shop": its output now requires total
Widget "List" of agent "shop": action "pick": was removed or renamed
`,
    stderr: 'Tool "block" of agent "desk" is new. Run this with --update to guard it.\n',
  });

  expect(breaking("--update").stderr).toBe('The tools of agent "desk" are not checked without --user.\n');
  const snapshot = join(folder, "sidecall.contracts.json");
  // As an editor on Windows may save it.
  writeFileSync(snapshot, `\ufeff${readFileSync(snapshot, "utf8").replaceAll("\n", "\r\n")}`);
  expect(breaking()).toMatchObject({ status: 0, stdout: "No breaking change to 2 tools and widgets.\n" });
});

test.for([
  [undefined, "Run this with --update"],
  ['{"format": 1, "contracts": []}', "has no tools or widgets"],
  ['{"format": 1, "contracts": [{"kind": "later", "contract": {}}]}', "a later version"],
  ["<<<<<<< HEAD", "is not a snapshot"],
])("a snapshot that guards nothing fails the check (%#)", ([text, problem]) => {
  const { folder, breaking } = createApp();
  if (text) writeFiles(folder, { "sidecall.contracts.json": text });
  expect(breaking()).toMatchObject({ status: 1, stderr: expect.stringContaining(problem) });
});

test("a branch's bare name is answered with the form to give", () => {
  const stderr = "sidecall: There is no file or folder main. For a git branch, give '.git#branch=main'.\n";
  expect(createApp().breaking("--against", "main")).toMatchObject({ status: 1, stderr });
});
