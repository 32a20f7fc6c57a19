// One server of the cluster.
import { appendFileSync } from "node:fs";
import { createServer } from "node:http";
import { agentTool, createSidecall, implement, reminderTools } from "sidecall/server";
import { scriptedModel } from "sidecall/testing";
import { backendTools, handlerOf, pageTools, render } from "./tools.mjs";

const [database, ledger, queue] = process.argv.slice(2);

function errand({ text, step }) {
  const calls = (...names) => names.map((call) => ({ call, input: { errand: text } }));
  const steps = [
    ["I will add it and reserve one.", ...calls("add", "reserve")],
    ["May I pay for it and share it?", ...calls("pay", "share")],
  ];
  return steps[step] ?? "That is all for this errand.";
}

/** A project sets off all that outlasts a turn, with two subagents that each run an errand. */
function desk(turn) {
  const { text, step } = turn;
  if (text.includes("errand")) return errand(turn);
  if (!text.includes("project") || step > 0) return "Noted.";
  return [
    { call: "render", input: { errand: text } },
    { call: "reminder.set", input: { text, afterSeconds: 3 } },
    { call: "helper", input: { message: `${text}, first half` } },
    { call: "helperLater", input: { message: `${text}, second half` } },
  ];
}

const tools = [...pageTools, ...backendTools.map((tool) => implement(tool, handlerOf(tool, ledger)))];
const lasting = [
  implement(render, async (input, { user, sessionId, callId }) => {
    const effect = handlerOf(render, ledger)(input);
    appendFileSync(queue, `${JSON.stringify({ user: user.userId, sessionId, callId })}\n`);
    await effect;
  }),
  ...reminderTools(),
  agentTool("helper", { description: "Helps." }),
  agentTool("helper", { description: "Helps.", name: "helperLater", background: true }),
];
const sidecall = createSidecall({
  agents: {
    desk: { model: scriptedModel(desk, { delayMs: 20 }), tools: [...tools, ...lasting] },
    helper: { model: scriptedModel(errand, { delayMs: 20 }), tools },
  },
  authenticate: ({ headers }) => ({ userId: headers.get("authorization"), trusted: headers.has("x-backend") }),
  database,
});
await sidecall.ready();
const server = createServer(sidecall.node).listen(0, "127.0.0.1", () => process.send(server.address().port));
process.on("disconnect", () => process.exit());
