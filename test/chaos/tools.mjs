import { appendFileSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { defineTool } from "sidecall";

const input = { type: "object", properties: { errand: { type: "string" } }, required: ["errand"] };
const tool = (name, mode) => defineTool({ name, description: name, input, mode, approval: needsApproval(name) });

export const needsApproval = (name) => name === "share" || name === "pay";

// None is safe to repeat.
export const pageTools = [tool("add", "frontend"), tool("share", "frontend")];
export const backendTools = [tool("reserve", "backend"), tool("pay", "backend")];
/** Its code only puts a job in the worker's queue. */
export const render = { ...tool("render", "backend"), background: true, deferred: true, showResult: true };

export const hasEffect = (name) => [...pageTools, ...backendTools, render].some((each) => each.name === name);

/** Names what the user wanted done, not the call that did it, so that a second call for it counts as a repeat. */
export const effectOf = (name, { errand }) => `${errand}: ${name}`;

/** A handler whose effect is a line in a file, which outlives any process. It lingers, so that kills find it at work. */
export function handlerOf({ name }, ledger) {
  return async (input) => {
    appendFileSync(ledger, `${effectOf(name, input)}\n`);
    await sleep(200);
    return "done";
  };
}

export function linesIn(file) {
  return readFileSync(file, "utf8").split("\n").slice(0, -1);
}
