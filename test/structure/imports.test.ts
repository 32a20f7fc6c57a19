import { spawnSync } from "node:child_process";
import { copyFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { expect, onTestFinished, test } from "vitest";

/** Lints one statement as if it stood in a file of `folder`, under the repository's own configuration. */
function lint(folder: string, statement: string, other = "") {
  const project = mkdtempSync(join(tmpdir(), "sidecall-imports-"));
  onTestFinished(() => rmSync(project, { recursive: true }));
  for (const file of ["biome.json", ".gitignore"]) copyFileSync(file, join(project, file));
  mkdirSync(join(project, folder), { recursive: true });
  writeFileSync(join(project, folder, "file.ts"), statement);
  if (other) writeFileSync(join(project, folder, "other.ts"), other);
  const args = ["lint", "--skip=correctness/noUnusedImports", "--colors=off", folder];
  const { status, stderr } = spawnSync(resolve("node_modules/.bin/biome"), args, { cwd: project, encoding: "utf8" });
  return { status, stderr };
}

const refused = { status: 1, stderr: expect.stringMatching(/noRestrictedImports|noNodejsModules/) };
const allowed = { status: 0, stderr: expect.stringMatching(/^Checked 1 file/) };

test.for([
  ["web/shop", "../../server/index.js"],
  ["web/shop", "../../sdk/react/index.js"],
  ["web/shop", "../../gen/ts/sidecall/v1/tool_pb.js"],
  ["server/cli", "../../web/shop/demo.js"],
  ["server/http", "../../sdk/react/index.js"],
  ["server/engine", "../../web/shop/demo.js"],
  ["server/engine", "../http/http.js"],
  ["server/store", "../runtime/journal.js"],
  ["server/models", "../access/limiter.js"],
  ["server/access", "../runtime/journal.js"],
  ["server/runtime", "../commands/command.js"],
  ["server/runtime", "../telemetry/index.js"],
  ["server/commands", "../http/http.js"],
  ["server/commands", "../core.js"],
  ["server/commands", "../../web/shop/demo.js"],
  ["server/http", "../admin/routes.js"],
  ["server/engine", "../store/sqlite.js"],
  ["server/engine", "better-sqlite3"],
  ["server/engine", "node:timers/promises"],
  ["server/engine", "@connectrpc/connect-node"],
  ["sdk/client", "../../server/json.js"],
  ["sdk/client", "sidecall/server"],
  ["sdk/client", "react"],
  ["sdk/client", "../react/index.js"],
  ["sdk/client", "zustand"],
  ["sdk/contract", "node:crypto"],
  ["sdk/contract", "crypto"],
  ["sdk/react", "../../server/json.js"],
  ["sdk/react", "fs"],
])("%s may not import %s", ([folder, source]) => {
  expect(lint(folder, `import { thing } from "${source}";`)).toEqual(refused);
});

test.for([
  ["web/shop", "sidecall/server"],
  ["server/http", "../../sdk/contract/tool.js"],
  ["server/http", "../commands/service.js"],
  ["server/commands", "../runtime/journal.js"],
  ["server/store", "node:fs"],
  ["server/engine", "../../sdk/timeline/reducer.js"],
  ["sdk/client", "../../gen/ts/sidecall/v1/tool_pb.js"],
  ["sdk/client", "zustand/vanilla"],
  ["sdk/react", "react"],
])("%s may import %s", ([folder, source]) => {
  expect(lint(folder, `import { thing } from "${source}";`)).toEqual(allowed);
});

test.for([
  'import type { Thing } from "../../server/json.js";',
  'export * from "../../server/json.js";',
  'await import("../../server/json.js");',
])("the direction also holds for %s", (statement) => {
  expect(lint("sdk/client", statement)).toEqual(refused);
});

test("the client has no import cycle, even of types", () => {
  const other = 'import type { Thing } from "./file.js";\nexport type Other = Thing;';
  const statement = 'import type { Other } from "./other.js";\nexport type Thing = { other: Other };';
  expect(lint("sdk/client", statement, other)).toEqual({
    status: 1,
    stderr: expect.stringContaining("noImportCycles"),
  });
});

test("the engine takes Code from Connect, and nothing else", () => {
  expect(lint("server/engine", 'import { Code } from "@connectrpc/connect";')).toEqual(allowed);
  expect(lint("server/engine", 'import { ConnectError } from "@connectrpc/connect";')).toEqual(refused);
});
