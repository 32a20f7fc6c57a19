import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
// Playwright comes from the root's install, and so suits the Chromium that the tests use.
import { chromium } from "playwright-core";
import { ensureChromium } from "../../scripts/chromium.mjs";
import { bundleForBrowser } from "../bundle.mjs";
import { cache } from "../install.mjs";
import { servers } from "./servers.mjs";

const html = `<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,">
<style>
  .log { display: flex; flex-direction: column-reverse; width: 400px; height: 600px; overflow: auto; font: 14px/1.5 system-ui }
</style>
<div id="root"></div>`;

const timeLimitMs = 300_000;

/** Gives `work` one contender's page, in a new Chromium, with a new server that holds `chat.history` and gives `chat.answer`. */
export async function withPage(name, chat, { profile }, work) {
  await using stack = new AsyncDisposableStack();
  const folder = mkdtempSync(join(cache, "data-"));
  stack.defer(() => rmSync(folder, { recursive: true }));
  const { listener, setup, close } = await servers[name](chat, join(folder, "bench.db"));
  stack.defer(() => close?.());
  const server = stack.use(
    createServer((request, response) =>
      request.url === "/" ? response.setHeader("content-type", "text/html").end(html) : listener(request, response),
    ),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");

  const browser = stack.use(await chromium.launch({ executablePath: ensureChromium() }));
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
  const { promise: failed, reject: fail } = Promise.withResolvers();
  page.on("pageerror", fail);
  stack.adopt(setTimeout(fail, timeLimitMs, new Error(`The page of ${name} did not finish.`)), clearTimeout);

  async function run() {
    await page.goto(`http://127.0.0.1:${server.address().port}/`);
    await page.addScriptTag({ content: await scriptOf(`contenders/${name}.mjs`, "contender", !profile) });
    await page.addScriptTag({ content: await scriptOf("page.mjs", "bench", !profile) });
    const devtools = await page.context().newCDPSession(page);
    // The thread's own clock leaves out the time in which other processes had the core.
    await devtools.send("Performance.enable", { timeDomain: "threadTicks" });

    /** Runs a step of page.mjs. Gives its figures, and how long the page's thread worked meanwhile. */
    async function step(stepName, argument) {
      const call = () => page.evaluate(([key, value]) => bench[key](value), [stepName, { ...setup, ...argument }]);
      const file = profile && name === "sidecall" && join(cache, `page-${chat.history.length}-${stepName}.cpuprofile`);
      const before = await busyTimes(devtools);
      const figures = await (file ? profiled(devtools, file, call) : call());
      const after = await busyTimes(devtools);
      return { ...figures, scriptMs: after.scriptMs - before.scriptMs, threadMs: after.threadMs - before.threadMs };
    }
    return work(step);
  }
  return await Promise.race([run(), failed]);
}

async function scriptOf(file, globalName, minify) {
  const options = { format: "iife", globalName, minify, write: false };
  return (await bundleForBrowser(new URL(file, import.meta.url), options))[0].text;
}

async function busyTimes(devtools) {
  const { metrics } = await devtools.send("Performance.getMetrics");
  const ms = (name) => metrics.find((metric) => metric.name === name).value * 1_000;
  return { scriptMs: ms("ScriptDuration"), threadMs: ms("TaskDuration") };
}

async function profiled(devtools, file, work) {
  await devtools.send("Profiler.enable");
  await devtools.send("Profiler.start");
  const result = await work();
  writeFileSync(file, JSON.stringify((await devtools.send("Profiler.stop")).profile));
  console.log(`Wrote ${file}`);
  return result;
}
