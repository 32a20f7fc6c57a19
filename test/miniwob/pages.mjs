// The pages of MiniWoB++, which stay out of the repository: pip fetches them into .cache/.
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";
import sirv from "sirv";
import { ensureChromium } from "../../scripts/chromium.mjs";

const version = "1.1.0";
const cache = fileURLToPath(new URL(`../../.cache/miniwob-${version}`, import.meta.url));
const root = join(cache, "miniwob/html");

/** Gives the names of the tasks, and a listener that serves their files. */
export function loadMiniwob() {
  if (!existsSync(root)) {
    const flags = ["--quiet", "--disable-pip-version-check", "--no-deps", "--only-binary=:all:", "--target", cache];
    const args = ["-m", "pip", "install", ...flags, `miniwob==${version}`];
    execFileSync(process.env.PYTHON ?? "python3", args, { stdio: "inherit" });
  }
  const names = readdirSync(join(root, "miniwob")).map((file) => file.replace(/\.html$/, ""));
  return { names, listener: sirv(root) };
}

/** Some of the pages name other hosts, none of which this browser can find. */
export function launchOffline() {
  const args = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"];
  return chromium.launch({ executablePath: ensureChromium(), args });
}

/** Opens a task and starts a seeded episode, with no time limit and no scoreboard. */
export async function startEpisode(page, origin, name, seed) {
  await page.goto(`${origin}/miniwob/${name}.html`);
  await page.addStyleTag({ content: "#reward-display, #click-canvas { display: none !important }" });
  await page.evaluate((seed) => {
    Math.seedrandom(seed);
    core.EPISODE_MAX_TIME = 3_600_000;
    core.startEpisodeReal();
    clearInterval(core.CD_TIMER);
  }, seed);
  await page.waitForFunction(() => WOB_TASK_READY);
}
