import { once } from "node:events";
import { createServer } from "node:http";
import { launchOffline, loadMiniwob, startEpisode } from "../../test/miniwob/pages.mjs";
import { bundleForBrowser } from "../bundle.mjs";

const contenders = ["sidecall", "page-agent"];

/** Runs in the page. A control counts as listed if the other contender has it, its wrapper, its inner part or its label. */
async function measure([name, otherName]) {
  const [own, other] = [window[name], window[otherName]];
  // One of the sites replaces Date with a class that lacks this, which the peer calls.
  Date.now ??= () => Math.round(performance.timeOrigin + performance.now());
  const text = await own.read();
  const start = performance.now();
  for (let run = 0; run < 5; run++) await own.read();
  const ms = (performance.now() - start) / 5;
  await other.read();
  const listed = own.controls();
  const isSame = (a, b) =>
    a === b ||
    a.control === b ||
    b.control === a ||
    ((a.contains(b) || b.contains(a)) && a.textContent.trim() === b.textContent.trim());
  const missing = other.controls().filter((control) => !listed.some((each) => isSame(each, control)));
  return { bytes: new TextEncoder().encode(text).length, ms, controls: listed.length, missing: missing.length };
}

/** Sums the figures of the pages that `openersOf` gives. */
function workloadOf(openersOf) {
  return async (name) => {
    const { names, listener } = loadMiniwob();
    await using server = createServer(listener);
    await once(server.listen(0, "127.0.0.1"), "listening");
    await using browser = await launchOffline();
    const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
    const scripts = await Promise.all(contenders.map(scriptOf));
    const total = { bytes: 0, ms: 0, controls: 0, missing: 0 };
    for (const open of openersOf(names)) {
      await open(page, `http://127.0.0.1:${server.address().port}`);
      for (const content of scripts) await page.addScriptTag({ content });
      const figures = await page.evaluate(measure, [name, contenders.find((other) => other !== name)]);
      for (const key of Object.keys(total)) total[key] += figures[key];
    }
    return total;
  };
}

async function scriptOf(name) {
  const options = { format: "iife", globalName: `window["${name}"]`, write: false };
  return (await bundleForBrowser(new URL(`contenders/${name}.mjs`, import.meta.url), options))[0].text;
}

function rowsOf(name, pages, workload) {
  const detail = ({ controls, missing }) => `${controls} controls; lacks ${missing} that the other lists`;
  const shared = { workload, contenders };
  return [
    { ...shared, name, title: `The outlines of ${pages}`, figure: "bytes", unit: "B", goal: { timesLess: 2 }, detail },
    { ...shared, name: `${name}-ms`, title: "The time to make them", figure: "ms", unit: "ms" },
  ];
}

const tasks = (names) => names.map((name) => (page, origin) => startEpisode(page, origin, name, "1"));
const sites = () => ["AA", "Alaska"].map((name) => (page, origin) => page.goto(`${origin}/flight/${name}/index.html`));

export const outlineRows = [
  ...rowsOf("outline", "all MiniWoB++ tasks", workloadOf(tasks)),
  ...rowsOf("sites", "two airlines' booking pages, as MiniWoB++ has saved them", workloadOf(sites)),
];
