import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { afterAll, beforeAll } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { run } from "./commands.js";
import { offerSqlitePrebuild } from "./sqlite-prebuild.js";

/** Packs the working tree before a file's tests, in a folder `home` that is removed after them. */
export function packForTests() {
  const home = mkdtempSync(join(tmpdir(), "sidecall-packaging-"));
  const repository = join(home, "repository");

  beforeAll(async () => {
    // Packing builds, so it happens in a copy: other tests are running from this checkout's dist/.
    mkdirSync(repository);
    await run(".", ["scripts/copy-working-tree.sh", repository]);
    symlinkSync(resolve("node_modules"), join(repository, "node_modules"));
    await run(repository, ["npm", "pack", "--pack-destination", home]);
  });
  afterAll(() => rmSync(home, { recursive: true }));

  async function install(app: string, packages: string[]) {
    writeFileSync(join(app, "package.json"), JSON.stringify({ type: "module" }));
    const nodeTypes = `@types/node@${manifest.devDependencies["@types/node"]}`;
    await run(
      app,
      ["npm", "install", "--engine-strict", "--no-audit", ...packages, nodeTypes],
      await offerSqlitePrebuild(home),
    );
  }

  return { home, repository, tarball: join(home, `sidecall-${manifest.version}.tgz`), install };
}
