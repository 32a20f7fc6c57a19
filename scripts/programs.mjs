// Finds the servers and browsers that the tests start, installing them if there are none.
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";

const debianPostgres = "/usr/lib/postgresql";

/** The path of a program that is already installed. */
export function findProgram(name) {
  const versions = existsSync(debianPostgres) ? readdirSync(debianPostgres).sort((a, b) => b - a) : [];
  const folders = [
    ...process.env.PATH.split(delimiter),
    "/usr/sbin",
    ...versions.map((each) => join(debianPostgres, each, "bin")),
  ];
  return folders.map((folder) => join(folder, name)).find(existsSync);
}

/** The path of a program. As root on Debian, its package is installed if need be. */
export function ensureProgram(name, debianPackage) {
  if (!findProgram(name) && process.getuid() === 0 && findProgram("apt-get")) {
    const options = { stdio: "inherit", env: { ...process.env, DEBIAN_FRONTEND: "noninteractive" } };
    execFileSync("apt-get", ["update", "-qq"], options);
    execFileSync("apt-get", ["install", "-qq", "--yes", "--no-install-recommends", debianPackage], options);
  }
  const path = findProgram(name);
  if (!path)
    throw new Error(`${name} is not on PATH. Install ${debianPackage}, from your system's packages or conda-forge.`);
  return path;
}

/** The path of a program that Debian lacks. If it is not on PATH, micromamba installs conda-forge's into .cache/. */
export function ensureCondaProgram(name) {
  const prefix = resolve(".cache/conda", name);
  const path = findProgram(name) ?? join(prefix, "bin", name);
  if (existsSync(path)) return path;
  if (!findProgram("micromamba")) throw new Error(`${name} is not on PATH. Install it, or micromamba, which can.`);
  const flags = ["--yes", "--quiet", "--prefix", prefix, "--override-channels", "--channel", "conda-forge"];
  execFileSync("micromamba", ["create", ...flags, name], { stdio: "inherit" });
  return path;
}
