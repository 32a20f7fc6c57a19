import { z } from "zod";
import { defineTool } from "../../sdk/contract/index.js";
import { allCalls } from "./log.js";
import { check, injected, type World } from "./world.js";

/** `intent` names what the model means to do. A step that is repeated has new call ids, but the same intents. */
const input = z.object({ intent: z.string(), takesMs: z.number(), fails: z.boolean() });
const tool = (name: string, more: object) => defineTool({ name, description: name, input, timeoutMs: 30_000, ...more });

const toolsOf = (place: string, mode: string) => [
  tool(`${place}_write`, { mode, approval: false }),
  tool(`${place}_read`, { mode, effect: "read-only" }),
  tool(`${place}_ask`, { mode }),
];

export const pageTools = toolsOf("page", "frontend");
export const serverTools = toolsOf("server", "backend");
export const question = defineTool({
  name: "question",
  description: "Ask.",
  mode: "human",
  input,
  expireAfterMs: 60_000,
});

/** The code of a tool. It has its effect at once, and takes no notice of its signal. */
export function handlerOf(world: World, name: string) {
  return async ({ intent, takesMs, fails }: z.infer<typeof input>, { callId }: { callId: string }) => {
    const count = (world.effects.get(intent) ?? 0) + 1;
    world.effects.set(intent, count);
    world.reached.add(count > 1 ? "a read-only call is tried again" : `${name} runs`);
    check(world, "once", count <= (name.endsWith("_read") ? 2 : 1), () => `${name} did ${intent} ${count} times`);
    if (name.endsWith("_ask")) {
      const isLogged = allCalls(world).some((call) => call.callId === callId && call.approval?.approved);
      check(world, "approved", isLogged && world.consents.has(callId), () => `${name} did ${intent}`);
    }
    await world.clock.sleep(takesMs);
    if (fails) throw new Error(injected);
    return intent;
  };
}
