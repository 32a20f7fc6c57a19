import assert from "node:assert/strict";
import { join } from "node:path";
import { bundleForBrowser } from "../bundle.mjs";
import { withChild } from "../child.mjs";
import { cache } from "../install.mjs";
import { format } from "../stats.mjs";

const contenders = ["sidecall", "tanstack", "ai-sdk", "ag-ui"];

async function withClient(name, work) {
  const outfile = join(cache, `client-${name}.mjs`);
  await bundleForBrowser(new URL(`contenders/${name}.mjs`, import.meta.url), { outfile });
  return withChild(new URL("process.mjs", import.meta.url), [name, outfile], work);
}

function text(name) {
  return withClient(name, async (command) => {
    await command("text", { histories: [10, 1_000], forMs: 1_200 });
    const [short, long] = await command("text", { histories: [10, 1_000], forMs: 1_500 });
    return {
      deltas: long.deltas,
      long: long.cpu / long.deltas,
      longPublishes: long.publishes,
      short: short.cpu / short.deltas,
      shortPublishes: short.publishes,
    };
  });
}

function props(name) {
  return withClient(name, async (command) => {
    await command("props", { sizes: [25_000], forMs: 1_000 });
    const [quarter, whole] = await command("props", { sizes: [25_000, 100_000], forMs: 1_500 });
    assert.ok(whole.partials > 0, `${name} showed no props until the end`);
    return { ...whole, cpuMs: whole.cpu / 1_000, growth: whole.cpu / quarter.cpu };
  });
}

function published(count, deltas) {
  return `publishes in ${format(deltas)} deltas: ${format(count)}`;
}

export const clientRows = [
  {
    name: "client",
    title: "Client CPU a delta, after 1,000 earlier messages",
    workload: text,
    contenders: [...contenders, "floor"],
    figure: "long",
    unit: "µs",
    goal: { timesLess: 4 },
    detail: (run) => `${published(run.longPublishes, run.deltas)}; ${format(run.long / run.short)}x its cost after 10`,
    note:
      "Deltas come as fast as they are read. Sidecall publishes at most every 16 ms, the AI SDK every 50 ms " +
      "and TanStack every 10 deltas, so a slower stream would cost the first two more publishes.",
  },
  {
    name: "client-short",
    title: "Client CPU a delta, after 10 earlier messages",
    workload: text,
    contenders: [...contenders, "floor"],
    figure: "short",
    unit: "µs",
    detail: (run) => published(run.shortPublishes, run.deltas),
  },
  {
    name: "props",
    title: "Client CPU for 100 kB of streamed props, readable as they come",
    workload: props,
    contenders,
    figure: "cpuMs",
    unit: "ms",
    goal: { timesLess: 40 },
    detail: (run) => `${published(run.publishes, run.deltas)}; ${format(run.growth)}x its cost for 25 kB`,
    note: "Linear growth from 25 kB is 4x. The peers parse the whole text at each delta, however seldom they publish.",
  },
];
