import { z } from "zod";
import type { ChatOverlayClient } from "../../sdk/client/types.js";
import { defineTool, defineWidgetSchema } from "../../sdk/contract/index.js";
import { textIn } from "./inputs.js";
import { allCalls } from "./log.js";
import type { Tab } from "./tab.js";
import { check, injected, type World } from "./world.js";

/** The first two are the same ticket. */
export const urls = ["/tickets/1", "/tickets/1?view=history", "/tickets/2"].map((path) => `https://app.test${path}`);
const ticketOf = (url: string): string => new URL(url).pathname;

/**
 * `step` and `intent` name what the model means to do. A step that is repeated has new call ids, but the same intents.
 * `url` is the page of which the model was told.
 */
const input = z.object({
  step: z.string(),
  intent: z.string(),
  url: z.string(),
  takesMs: z.number(),
  fails: z.boolean(),
});
type Input = z.infer<typeof input>;
const tool = (name: string, more: object) => defineTool({ name, description: name, input, timeoutMs: 30_000, ...more });

const toolsOf = (place: string, mode: string) => [
  tool(`${place}_write`, { mode, approval: false }),
  tool(`${place}_read`, { mode, effect: "read-only" }),
  tool(`${place}_ask`, { mode }),
];

export const pageTools = [
  ...toolsOf("page", "frontend"),
  tool("page_scoped", { approval: false }),
  tool("page_navigate", { approval: false }),
];
export const serverTools = toolsOf("server", "backend");
export const question = defineTool({
  name: "question",
  description: "Ask.",
  mode: "human",
  input,
  expireAfterMs: 60_000,
});
export const picker = defineWidgetSchema({
  name: "Picker",
  description: "Offers a choice.",
  props: input,
  actions: { pick: z.object({ text: z.string() }) },
});

/** The code of a tool. It has its effect at once, and takes no notice of its signal. */
export function handlerOf(world: World, name: string) {
  return async ({ intent, takesMs, fails }: Input, { callId }: { callId: string }) => {
    const count = (world.effects.get(intent) ?? 0) + 1;
    world.effects.set(intent, count);
    world.reached.add(count > 1 ? "a read-only call is tried again" : `${name} runs`);
    // A read that a closing server hands over has not used up a try.
    const allowed = { page_read: 2, server_read: 2 + world.closeCount }[name] ?? 1;
    check(world, "once", count <= allowed, () => `${name} did ${intent} ${count} times`);
    if (name.endsWith("_ask")) {
      const isLogged = allCalls(world).some((call) => call.callId === callId && call.approval?.approved);
      check(world, "approved", isLogged && world.consents.has(callId), () => `${name} did ${intent}`);
    }
    await world.clock.sleep(takesMs);
    if (fails) throw new Error(injected);
    return intent;
  };
}

export function registerPageTools(world: World, tab: Tab, { tools }: ChatOverlayClient): void {
  tab.memory.moves ??= new Set();
  const { moves } = tab.memory;

  function isInScope(name: string, { step, url }: Input, callId: string): boolean {
    if (name === "page_read") return true;
    if (name === "page_scoped") return ticketOf(url) === ticketOf(tab.url());
    const meant = name === "page_ask" ? (world.consents.get(callId) ?? []) : [url];
    if (meant.includes(tab.url())) return true;
    world.reached.add("a call follows its step's navigation");
    return moves.has(`${step} ${tab.url()}`);
  }

  for (const tool of pageTools) {
    const { name } = tool;
    const handler = (given: Input, context: { callId: string }) => {
      const describe = (): string => `${tab.host.name}, at ${tab.url()}, runs ${name} for ${JSON.stringify(given)}`;
      check(world, "scoped", isInScope(name, given, context.callId), describe);
      check(world, "withdrawn", world.inputs.get(textIn(given.intent)).stop?.tab !== tab, describe);
      if (name === "page_navigate") {
        tab.route(urls[(urls.indexOf(tab.url()) + 1) % urls.length]);
        moves.add(`${given.step} ${tab.url()}`);
      }
      return handlerOf(world, name)(given, context);
    };
    tools.register(tool, handler, name === "page_scoped" ? { scope: () => ticketOf(tab.url()) } : {});
  }
}
