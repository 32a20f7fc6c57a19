import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { defineTool, defineWidgetSchema } from "sidecall";
import { implement, reminderTools } from "sidecall/server";
import { scriptedModel } from "sidecall/testing";

const read = defineTool({ name: "read", description: "Reads the page.", effect: "read-only" });
const pay = defineTool({ name: "pay", description: "Pays.", mode: "backend" });
const receipt = defineWidgetSchema({
  name: "Receipt",
  description: "A receipt.",
  props: { type: "object", properties: { lines: { type: "array", items: { type: "string" } } } },
  actions: { print: { type: "object" } },
});

export const longAnswer = "word ".repeat(60).trim();

/** An agent that uses a little of everything. Each payment is a line in `ledger`, which outlives any process. */
export function agentPayingInto(ledger, delayMs = 20) {
  const script = ({ text, step }) => {
    if (text === "talk") return longAnswer;
    if (text !== "pay" || step > 0) return "All done";
    return [{ reasoning: "Hm" }, "Paying now", { call: read }, { call: pay, input: { cents: 5 } }];
  };
  const run = (_, { widgets }) => {
    appendFileSync(ledger, "paid\n");
    widgets.start(receipt).append("lines", ["5 cents"]);
    return { hidden: true };
  };
  return {
    model: scriptedModel(script, { delayMs }),
    instructions: "Be brief.",
    tools: [read, implement(pay, run)],
    widgets: [receipt],
  };
}

/** An agent that begins with one call of each kind that outlasts a turn. Each start is a line in `ledger`. */
export function agentWorkingInto(ledger) {
  const tool = (name, run, more = {}) =>
    implement(
      defineTool({ name, description: name, mode: "backend", approval: false, background: true, ...more }),
      run,
    );
  const note = (name) => appendFileSync(ledger, `${name}\n`);
  const forEver = new Promise(() => {});
  const tools = [
    tool("charge", (_, { progress }) => {
      note("charge");
      progress({ share: 0.5 });
      return forEver;
    }),
    tool(
      "index",
      () => {
        const isFirst = !ledgerLines(ledger).includes("index");
        note("index");
        return isFirst ? forEver : "indexed";
      },
      { idempotent: true },
    ),
    tool("render", () => note("render"), { deferred: true }),
    tool("refund", (_, { ask }) => ask("Why?", { type: "object" })),
  ];
  const calls = [
    ...tools.map(({ name }) => ({ call: name })),
    { call: "reminder.set", input: { text: "Tea", afterSeconds: 3_600 } },
  ];
  const script = ({ prompt }) => (prompt.length === 1 ? calls : "Noted");
  return { model: scriptedModel(script), tools: [...tools, ...reminderTools()] };
}

export function ledgerLines(ledger) {
  return existsSync(ledger) ? readFileSync(ledger, "utf8").split("\n").slice(0, -1) : [];
}

export function paymentsIn(ledger) {
  return ledgerLines(ledger).length;
}
