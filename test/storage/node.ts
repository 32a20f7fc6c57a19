// A server in a process of its own, for tests that kill, pause or starve it.
import { createServer } from "node:http";
import { createSidecall } from "sidecall/server";
import { agentPayingInto } from "./agent.js";

if (process.env.NOW) Date.now = () => Number(process.env.NOW);

const sidecall = createSidecall({
  agents: { test: agentPayingInto(process.env.LEDGER, Number(process.env.DELAY_MS)) },
  authenticate: (request) => ({ userId: request.headers.get("authorization") }),
  database: process.env.DATABASE,
  logger: { error: console.log },
});
await sidecall.ready();
const server = createServer(sidecall.node).listen(0, "127.0.0.1", () => console.log(server.address().port));

process.once("SIGTERM", async () => {
  server.close();
  await sidecall.close();
  server.closeAllConnections();
});
