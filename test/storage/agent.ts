import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { defineTool, defineWidgetSchema } from "sidecall";
import { implement } from "sidecall/server";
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

export function paymentsIn(ledger) {
  return existsSync(ledger) ? readFileSync(ledger, "utf8").split("\n").length - 1 : 0;
}
