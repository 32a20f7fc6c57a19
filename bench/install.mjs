import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const bench = fileURLToPath(new URL(".", import.meta.url));
export const root = join(bench, "..");

/** On disk beside the code: the system's temporary folder may be in memory, where a sync is free. */
export const cache = join(bench, ".cache");

/** Gives `work` an empty folder there. */
export async function withFolder(work) {
  const folder = mkdtempSync(join(cache, "data-"));
  return work(folder).finally(() => rmSync(folder, { recursive: true }));
}

/** Makes "sidecall" resolve to the packed package, with dependencies built for this Node. */
export function installSidecall() {
  if (!existsSync(join(root, "dist"))) throw new Error("There is no dist/ to measure. Run `make bench` in the root.");
  const home = installDependencies();
  const unpacked = join(home, "package");
  const link = join(bench, "node_modules", "sidecall");
  const [{ filename }] = JSON.parse(npm(root, "pack", "--json", "--ignore-scripts", "--pack-destination", home));
  for (const stale of [unpacked, link]) rmSync(stale, { recursive: true, force: true });
  execFileSync("tar", ["-xzf", filename], { cwd: home });
  symlinkSync(unpacked, link, "dir");
}

/** Kept outside node_modules, which `npm ci` empties, so that SQLite is compiled only once. */
function installDependencies() {
  const locked = readJson("package-lock.json").packages;
  const names = [...Object.keys(readJson("package.json").dependencies), "pg"];
  const dependencies = Object.fromEntries(names.map((name) => [name, locked[`node_modules/${name}`].version]));
  const manifest = JSON.stringify({ private: true, dependencies });
  const key = createHash("sha256").update(manifest).update(process.versions.modules).digest("hex");
  const home = join(cache, `install-${key.slice(0, 12)}`);
  // npm writes the lockfile last, so an install that was cut short is done again.
  if (!existsSync(join(home, "package-lock.json"))) {
    console.error("Installing Sidecall's dependencies, once. SQLite may take a few minutes to compile.");
    mkdirSync(home, { recursive: true });
    writeFileSync(join(home, "package.json"), manifest);
    npm(home, "install", "--no-audit", "--no-fund");
  }
  return home;
}

function readJson(name) {
  return JSON.parse(readFileSync(join(root, name), "utf8"));
}

export function npm(cwd, ...args) {
  return execFileSync("npm", args, { cwd, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] });
}
