import { execSync } from "node:child_process";
import { ensureChromium } from "../scripts/chromium.mjs";

/** Runs once, and only if a test that needs the built package or a browser is in the run. */
export function setup() {
  execSync("npm run --silent build", { stdio: "inherit" });
  ensureChromium();
}
