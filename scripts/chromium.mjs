import { execSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { chromium } from "playwright-core";
import { findProgram } from "./programs.mjs";

const commands = ["chromium", "chromium-browser", "google-chrome"];

/** The path of a Chromium for the tests: CHROMIUM_PATH, one on PATH, or else one that this installs. */
export function ensureChromium() {
  const chosen = process.env.CHROMIUM_PATH;
  if (chosen && !existsSync(chosen)) throw new Error(`CHROMIUM_PATH is ${chosen}, and there is no such file.`);
  return chosen || findChromium() || installChromium();
}

/** The same engine with no browser window around it, where that is installed. Its tabs open in a third of the time. */
export function ensureLightChromium() {
  const whole = ensureChromium();
  return (!process.env.CHROMIUM_PATH && findProgram("chromium-headless-shell")) || whole;
}

function findChromium() {
  return commands.map(findProgram).find(Boolean) ?? [chromium.executablePath()].find(existsSync);
}

function installChromium() {
  const command = installCommand();
  console.log(`No Chromium found. Running: ${command}`);
  try {
    execSync(command, { stdio: "inherit" });
  } catch (cause) {
    throw new Error("Could not install Chromium. Install it yourself, and set CHROMIUM_PATH to it.", { cause });
  }
  return findChromium();
}

function installCommand() {
  const download = "npx --no -- playwright-core install --no-shell chromium";
  if (process.getuid?.() !== 0) return download;
  // Ubuntu has apt too, but its package is only a stub for a snap.
  const isDebian = existsSync("/etc/os-release") && /^ID=debian$/m.test(readFileSync("/etc/os-release", "utf8"));
  if (!isDebian) return `${download} --with-deps`;
  return "apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install --yes chromium chromium-headless-shell";
}
