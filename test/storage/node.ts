// A server in a process of its own, for tests that kill, pause or starve it.

import { once } from "node:events";
import { appendFileSync } from "node:fs";
import { createServer } from "node:http";
import { createSidecall } from "sidecall/server";
import { agentPayingInto, agentWorkingInto } from "./agent.js";

if (process.env.NOW) Date.now = () => Number(process.env.NOW);

const { AGENT, LEDGER, DELAY_MS } = process.env;
const agent = AGENT === "working" ? agentWorkingInto(LEDGER) : agentPayingInto(LEDGER, Number(DELAY_MS));
const server = createServer(async (request, response) => {
  if (request.url === "/ready") response.end(await readiness());
  else sidecall.node(request, response);
});
const listening = once(server, "listening").then(() => console.log(server.address().port));
const sidecall = createSidecall({
  agents: { test: agent },
  authenticate: (request) => ({ userId: request.headers.get("authorization") }),
  database: process.env.DATABASE,
  logger: { error: (line) => listening.then(() => console.log(line)) },
});
const readiness = () => sidecall.ready().then(() => "ready", String);
await readiness();
server.listen(0, "127.0.0.1");

if (process.env.CONSUME_UNTIL) {
  sidecall.consumeEvents("billing", ({ id, type }) => {
    appendFileSync(process.env.LEDGER, `${id}\n`);
    if (type === process.env.CONSUME_UNTIL) process.kill(process.pid, "SIGKILL");
  });
}

process.once("SIGTERM", async () => {
  server.close();
  await sidecall.close();
  server.closeAllConnections();
});
