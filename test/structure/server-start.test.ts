import { build } from "esbuild";
import { expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };

/** The files and packages that importing a module loads. What is behind an `import()` is left out. */
async function loadedBy(entryPoint: string) {
  const { metafile } = await build({
    entryPoints: [entryPoint],
    bundle: true,
    format: "esm",
    platform: "node",
    packages: "external",
    metafile: true,
    write: false,
  });
  const loaded = new Set([entryPoint]);
  for (const file of loaded) {
    for (const { path, kind } of metafile.inputs[file]?.imports ?? [])
      if (kind === "import-statement") loaded.add(path);
  }
  return [...loaded];
}

const within = (names: string[]) => (path: string) => names.some((name) => `${path}/`.startsWith(`${name}/`));

test("a server starts without a database driver, or the code for JWTs, uploads, exports and the admin services", async () => {
  const loaded = await loadedBy("server/index.ts");
  expect(loaded).toContain("server/store/open.ts");
  const onDemand = ["better-sqlite3", "pg", "jose", "magic-bytes.js", "server/replay", "server/admin/admin.ts"];
  expect(loaded.filter(within(onDemand))).toEqual([]);
});

test.for(["server/index.ts", "server/testing/index.ts", "server/cli/main.ts"])(
  "%s loads without the optional peers",
  async (entryPoint) => {
    expect((await loadedBy(entryPoint)).filter(within(Object.keys(manifest.peerDependencies)))).toEqual([]);
  },
);

test("the code that talks to a remote agent loads with its first turn", async () => {
  const onDemand = within(["server/interop/ag-ui/remote/turn.ts", "eventsource-parser"]);
  expect((await loadedBy("server/interop/ag-ui/index.ts")).filter(onDemand)).toEqual([]);
  expect((await loadedBy("server/index.ts")).filter(within(["server/interop/ag-ui", "fast-json-patch"]))).toEqual([]);
});
