// How much one user can harm another. Each case has a new server, which a second user keeps asking for a first token.
import assert from "node:assert/strict";
import { once } from "node:events";
import { Agent, createServer } from "node:http";
import { join } from "node:path";
import { finished } from "node:stream/promises";
import { setTimeout as delay } from "node:timers/promises";
import { withChild } from "../child.mjs";
import { cache, withFolder } from "../install.mjs";
import { nowMs } from "../meters.mjs";
import { call, subscribe } from "../server/rpc.mjs";
import { format, median } from "../stats.mjs";
import { cases } from "./cases.mjs";

const pausesMs = { quick: 0, slow: 300 };

/** Speaks OpenAI's Chat Completions, and never parses a request, so that a large one delays no other. */
async function withProvider(work) {
  const chunk = (delta, finish_reason) =>
    `data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason }] })}\n\n`;
  const server = createServer(async (request, response) => {
    const pauseMs = pausesMs[request.url.split("/")[1]];
    await finished(request.resume()).catch(() => {});
    if (pauseMs === undefined) return;
    if (pauseMs > 0) await delay(pauseMs);
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(`${chunk({ content: "ok" }, null)}${chunk({}, "stop")}data: [DONE]\n\n`);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return work(`http://127.0.0.1:${server.address().port}`).finally(() => server.close().closeAllConnections());
}

let asked = 0;

async function firstTokenMs(port, agent) {
  const connection = { port, readingPort: port, agent, user: `other${asked++}` };
  const start = nowMs();
  const { sessionId } = await call(connection, "sendMessage", { agent: "quick", text: "Hello" });
  for await (const { snapshot, events } of subscribe(connection, sessionId)) {
    const texts = [snapshot?.items[1]?.content.value.text, ...events.map(({ kind }) => kind.value)];
    if (texts.includes("ok")) return nowMs() - start;
    assert(!events.some(({ kind }) => kind.value.errorMessage), "The other user's run failed.");
  }
}

/** Asks again and again, for as long as `goesOn`. */
async function firstTokens(port, goesOn) {
  const agent = new Agent({ keepAlive: true });
  const samples = [];
  do {
    samples.push(await firstTokenMs(port, agent));
    await delay(10);
  } while (goesOn(samples));
  agent.destroy();
  return samples;
}

async function measure(name, user, server, options, profile) {
  await user("store", options.database);
  const port = await server("start", options);
  const idleMs = median((await firstTokens(port, ({ length }) => length < 40)).slice(20));
  await server("watch", profile);
  let isActing = true;
  const acted = user("act", port).finally(() => {
    isActing = false;
  });
  const [samples] = await Promise.all([firstTokens(port, () => isActing), acted]);
  const figures = await server("finish", profile && join(cache, `${name.replace(/\W+/g, "-")}.cpuprofile`));
  return { lateMs: Math.max(...samples) - idleMs, ...figures };
}

async function workload(_contender, { profile }) {
  const worst = { lateMs: 0, stretchMs: 0, residentMb: 0 };
  const inChild = (file, name, work, flags) => withChild(new URL(file, import.meta.url), [name], work, flags);
  for (const name of Object.keys(cases).filter((name) => new RegExp(process.env.CASES ?? "").test(name))) {
    const figures = await withFolder((folder) =>
      withProvider((providerUrl) =>
        inChild("user.mjs", name, (user) => {
          const options = { providerUrl, database: join(folder, "sidecall.db") };
          const work = (server) => measure(name, user, server, options, profile);
          return inChild("server.mjs", name, work, ["--max-old-space-size=512"]);
        }),
      ),
    );
    const [late, stretch, resident] = Object.keys(worst).map((figure) => format(figures[figure]).padStart(5));
    console.error(`  ${name.padEnd(34)}${late} ms late, ${stretch} ms of CPU in one stretch, ${resident} MB`);
    for (const figure of cases[name].isCrowd ? ["residentMb"] : Object.keys(worst))
      worst[figure] = Math.max(worst[figure], figures[figure]);
  }
  return worst;
}

const shared = { workload, contenders: ["sidecall"], isSteady: true };

export const neighbourRows = [
  {
    ...shared,
    name: "neighbour",
    title: "How late another user's first token is at worst, while one user does the worst that the limits allow",
    figure: "lateMs",
    unit: "ms",
    goal: { atMost: 100 },
    detail: ({ stretchMs }) => `the server's longest stretch took ${format(stretchMs)} ms of CPU`,
    note: "CASES=<pattern> in the environment picks some of the cases.",
  },
  {
    ...shared,
    name: "peak",
    title: "The most that the server has resident meanwhile, with its heap capped at 512 MB",
    figure: "residentMb",
    unit: "MB",
    goal: { atMost: 600 },
  },
];
