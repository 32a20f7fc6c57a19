import { globSync, realpathSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { npm, root } from "../install.mjs";

const bench = join(root, "bench");
const peers = { "ai-sdk": ["ai", "@ai-sdk/react"], tanstack: ["@tanstack/ai", "@tanstack/ai-client"] };

/** These packages and all that they need, less what the app has anyway. */
function foldersOf(cwd, selectors) {
  const found = JSON.parse(npm(cwd, "query", selectors.flatMap((each) => [each, `${each} *`]).join()));
  // This folder's pins bring some packages more than once, which an app's own would not.
  const byName = new Map(found.map(({ name, path }) => [name, path]));
  for (const name of ["react", "zod"]) byName.delete(name);
  return [...byName.values()];
}

function bytesIn(cwd) {
  // What is left from compiling SQLite is not there where its binary is downloaded.
  const exclude = ["node_modules", "build/{deps,Release/*.a,Release/obj*}"];
  return globSync("**", { cwd, exclude }).reduce((sum, path) => {
    const stats = statSync(join(cwd, path));
    return sum + (stats.isFile() ? stats.size : 0);
  }, 0);
}

export function installSize(name) {
  const own = realpathSync(join(bench, "node_modules/sidecall"));
  const folders = peers[name]
    ? foldersOf(
        bench,
        peers[name].map((each) => `[name="${each}"]`),
      )
    : [own, ...foldersOf(dirname(own), [':root > *:not([name="pg"])'])];
  return { mb: folders.reduce((sum, folder) => sum + bytesIn(folder), 0) / 1e6, packages: folders.length };
}
