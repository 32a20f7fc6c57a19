// One server of the cluster.
import { createServer } from "node:http";
import { createSidecall, implement } from "sidecall/server";
import { scriptedModel } from "sidecall/testing";
import { backendTools, handlerOf, pageTools } from "./tools.mjs";

const [database, ledger] = process.argv.slice(2);

function script({ text, step }) {
  const calls = (...names) => names.map((call) => ({ call, input: { errand: text } }));
  const steps = [
    ["I will add it and reserve one.", ...calls("add", "reserve")],
    ["May I pay for it and share it?", ...calls("pay", "share")],
  ];
  return steps[step] ?? "That is all for this errand.";
}

const tools = [...pageTools, ...backendTools.map((tool) => implement(tool, handlerOf(tool, ledger)))];
const sidecall = createSidecall({
  agents: { chaos: { model: scriptedModel(script, { delayMs: 20 }), tools } },
  authenticate: (request) => ({ userId: request.headers.get("authorization") }),
  database,
});
await sidecall.ready();
const server = createServer(sidecall.node).listen(0, "127.0.0.1", () => process.send(server.address().port));
process.on("disconnect", () => process.exit());
