// Finds the servers and browsers that the tests start, installing them if there are none.
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { delimiter, join } from "node:path";

const debianPostgres = "/usr/lib/postgresql";

function find(name) {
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
  if (!find(name) && process.getuid() === 0 && find("apt-get")) {
    const options = { stdio: "inherit", env: { ...process.env, DEBIAN_FRONTEND: "noninteractive" } };
    execFileSync("apt-get", ["update", "-qq"], options);
    execFileSync("apt-get", ["install", "-qq", "--yes", "--no-install-recommends", debianPackage], options);
  }
  const path = find(name);
  if (!path)
    throw new Error(`${name} is not on PATH. Install ${debianPackage}, from your system's packages or conda-forge.`);
  return path;
}
