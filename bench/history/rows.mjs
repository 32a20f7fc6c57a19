import assert from "node:assert/strict";
import { once } from "node:events";
import { Agent, createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { cache, withFolder } from "../install.mjs";
import { cut } from "../prose.mjs";
import { withProcess } from "../server/driver.mjs";
import { chunk } from "../server/provider.mjs";
import { answer, longTurns, lookUp, question, shortTurns, tool } from "./script.mjs";

/** Stands in for OpenAI, and notes how many results the last request held. */
async function startProvider() {
  const server = createServer(async (request, response) => {
    const { messages } = await json(request);
    provider.results = messages.filter(({ role, content }) => role === "tool" && content.length > 4_000).length;
    const call = { index: 0, id: `call_${messages.length}`, function: { name: tool.name, arguments: "{}" } };
    const chunks =
      messages.at(-1).content === lookUp
        ? [chunk({ tool_calls: [{ type: "function", ...call }] }), chunk({}, "tool_calls")]
        : [...cut(answer, 20).map((content) => chunk({ content })), chunk({}, "stop")];
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end([...chunks, "[DONE]"].map((data) => `data: ${data}\n\n`).join(""));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const provider = { server, url: `http://127.0.0.1:${server.address().port}/v1`, results: 0 };
  return provider;
}

async function turnOnHistory(name, { profile }) {
  const file = `../history/contenders/${name}`;
  const { open } = await import(`${file}.mjs`);
  const provider = await startProvider();

  async function converse(command, user, profileFile) {
    const port = await command("port");
    const agent = new Agent({ keepAlive: true });
    const ask = await open({ port, readingPort: port, agent, user });
    if (profileFile) await command("startProfile");
    const before = await command("cpu");
    for (let turn = 0; turn < shortTurns; turn++) assert.equal(await ask(question), answer);
    const cpuMs = ((await command("cpu")) - before) / shortTurns / 1_000;
    if (profileFile) await command("writeProfile", profileFile).then(() => console.log(`Wrote ${profileFile}`));
    assert.equal(provider.results, longTurns, `${name}'s prompt lacks results`);
    agent.destroy();
    return { cpuMs };
  }

  return withFolder((folder) =>
    withProcess(`../${file}`, { database: join(folder, "bench.db"), providerUrl: provider.url }, async (command) => {
      for (const user of ["first", "second", "third"]) await converse(command, user);
      return converse(command, "measured", profile && name === "sidecall" && join(cache, "history.cpuprofile"));
    }),
  ).finally(() => provider.server.close().closeAllConnections());
}

export const historyRows = [
  {
    name: "history",
    title: `Server CPU for a short turn on ${longTurns} turns of history, through the real OpenAI package`,
    workload: turnOnHistory,
    contenders: ["sidecall", "ai-sdk", "floor"],
    figure: "cpuMs",
    unit: "ms",
    goal: { timesLess: 2 },
    note: "Each earlier turn has a 4 kB result. The floor is the package alone, on a prompt that is already in memory.",
  },
];
