import { implement } from "sidecall/server";
import { onTestFinished, vi } from "vitest";
import { startProvider } from "../providers/index.js";
import { backendTool, cartAdd, cartRead, list, startApp } from "./app.js";

export async function startRemote(provider, replies) {
  const remote = await startProvider(provider, replies);
  onTestFinished(remote.close);
  return { ...remote, refusals: () => remote.requests.flatMap(({ refusal }) => refusal ?? []) };
}

/** An app whose model is a real provider package, with a loopback server that gives these replies. */
export async function startWithProvider(provider, replies, agent = {}) {
  const remote = await startRemote(provider, replies);
  const defaults = { model: remote.model, instructions: "Sell boots.", tools: [cartAdd, cartRead], widgets: [list] };
  return { remote, refusals: remote.refusals, app: await startApp({ ...defaults, ...agent }) };
}

/** The same, with one backend tool, "pay", whose effects a test can count. */
export async function startPaying(provider, replies, { input = undefined, ...agent } = {}) {
  const pay = vi.fn((_input) => "paid");
  const tools = [implement(backendTool("pay", { approval: false, input }), pay)];
  return { pay, ...(await startWithProvider(provider, replies, { tools, ...agent })) };
}

export const payCall = (more = {}) => ({ name: "pay", input: {}, ...more });

/** The pauses between attempts are read, not waited out. */
export function skipPauses({ clock }) {
  const { after } = clock;
  const pauses = [];
  clock.after = (ms, fire) => {
    if (![500, 1_000, 7_000].includes(ms)) return after(ms, fire);
    const timer = after(0, fire);
    pauses.push(ms);
    // Work in the background is no pause.
    return { cancel: () => timer.cancel(), unref: () => pauses.pop() && timer };
  };
  return pauses;
}
