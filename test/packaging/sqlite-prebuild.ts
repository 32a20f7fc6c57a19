import { join } from "node:path";
import sqlite from "better-sqlite3/package.json" with { type: "json" };
import { run } from "./commands.js";

/**
 * Where its prebuilt binary cannot be downloaded, better-sqlite3 compiles for a minute or more at each install.
 * This offers its installer the checkout's binary, and returns the environment that does so. The file is named
 * for the version, the Node ABI and the platform, so an install that needs any other gets that as usual.
 */
export async function offerSqlitePrebuild(folder: string) {
  // Later versions carry their binaries.
  if (!sqlite.version.startsWith("12.")) return {};
  const { versions, platform, arch } = process;
  const archive = join(
    folder,
    `better-sqlite3-v${sqlite.version}-node-v${versions.modules}-${platform}-${arch}.tar.gz`,
  );
  await run("node_modules/better-sqlite3", ["tar", "-czf", archive, "build/Release/better_sqlite3.node"]);
  return { npm_config_better_sqlite3_local_prebuilds: folder };
}
