import { Code } from "@connectrpc/connect";
import { z } from "zod";
import { defineTool } from "../../../sdk/contract/index.js";
import { isSettled } from "../../../sdk/timeline/calls.js";
import { type Agent, implement, type StepContext } from "../../../server/agents/agent.js";
import { agentTool } from "../../../server/agents/agent-tool.js";
import { handoffTool } from "../../../server/agents/handoff-tool.js";
import { reminderTools } from "../../../server/agents/reminders.js";
import type { LanguageModel, StreamPart } from "../../../server/models/language-model.js";
import { outside } from "../clock.js";
import { promptProblem } from "../prompt-rules.js";
import { below } from "../random.js";
import { check } from "../world.js";
import { request } from "./requests.js";
import type { Call } from "./script.js";
import type { World } from "./world.js";

const words = ["ha ", "ha ", "ha."];
export const answer = words.join("");

/** Each wait that has an end of its own ends within this. A subagent's does not, so one that is stuck shows. */
export const longestWaitMs = 40_000;

const input = z.object({ intent: z.string(), takesMs: z.number(), worker: z.string() });
const tool = (name: string, more: object = {}) =>
  defineTool({
    name,
    description: name,
    input,
    mode: "backend",
    approval: false,
    timeoutMs: longestWaitMs,
    showResult: true,
    ...more,
  });

export function doEffect(world: World, name: string, intent: string): void {
  const count = (world.effects.get(intent) ?? 0) + 1;
  world.effects.set(intent, count);
  world.reached.add(`${name} runs`);
  // A read that a closing server hands over has not used up a try.
  const allowed = name === "fetch" || name === "poll" ? 2 + world.closeCount : 1;
  check(world, "once", count <= allowed, () => `${name} did ${intent} ${count} times`);
  check(world, "approved", name !== "ask" || world.consents.has(intent), () => `${name} did ${intent}`);
}

export function createAgents(world: World): Map<string, Agent> {
  const working = (name: string, more?: object) =>
    implement(tool(name, more), async ({ intent, takesMs }, { progress, ask }) => {
      doEffect(world, name, intent);
      progress({ share: 0.5 });
      if (name === "form") await ask("Sure?", z.object({}));
      await world.clock.sleep(takesMs);
      return intent;
    });
  const deferring = (name: string, more?: object) =>
    implement(tool(name, more), async (job, { sessionId, callId, defer }) => {
      doEffect(world, name, job.intent);
      for (let turn = 0; turn < { settles: 1, "settles twice": 2, forgets: 0 }[job.worker]; turn++) {
        world.clock.after(outside, job.takesMs, () => settle(world, sessionId, callId, `${job.intent} #${turn}`));
      }
      // So that a quick worker is done before the call is deferred.
      await world.clock.sleep(100);
      return defer();
    });
  const background = true;
  const tools = [
    ...["write", "form"].map((name) => working(name)),
    working("ask", { approval: true }),
    working("export", { background }),
    ...["fetch", "poll"].map((name) => working(name, { background, effect: "read-only" })),
    deferring("render"),
    deferring("renderLater", { background }),
    tool("page", { mode: "frontend" }),
    agentTool("helper", { description: "Helps." }),
    agentTool("helper", { description: "Helps.", name: "helperLater", background }),
    ...reminderTools(),
    handoffTool({ waitMs: longestWaitMs }),
  ];
  const agent = { model: (context: StepContext) => modelFor(world, context), tools };
  return new Map(["desk", "helper"].map((name) => [name, agent]));
}

async function settle(world: World, sessionId: string, callId: string, result: string): Promise<void> {
  const log = world.logs.get(sessionId);
  if (!log.calls.get(callId).deferred) world.reached.add("a settlement comes early");
  const value = JSON.stringify(result);
  const { code } = await request(world, "settleCall", { sessionId, callId, outcome: { case: "json", value } }, true);
  if (code) {
    world.reached.add(`a settlement is refused: ${Code[code]}`);
    const call = log.calls.get(callId);
    // Past its deadline, a call may wait a moment for the sweep.
    const isOver = log.isDeleted || isSettled(call) || (code === Code.AlreadyExists && call.expireTime);
    check(world, "settled", isOver, () => `${result} got ${Code[code]}`);
  } else {
    check(world, "settled", !world.settlements.has(callId), () => `${result} was taken too`);
    world.settlements.set(callId, value);
  }
}

function modelFor(world: World, { sessionId, step }: StepContext): LanguageModel {
  async function doStream({ prompt }) {
    const problem = promptProblem(prompt);
    check(world, "prompt", !problem, () => `${problem}: ${JSON.stringify(prompt)}`);
    const parts = partsOf(world, sessionId, step);
    const stream = new ReadableStream<StreamPart>({
      async pull(controller) {
        await world.clock.sleep(below(60));
        const { done, value } = parts.next();
        if (done) controller.close();
        else controller.enqueue(value);
      },
    });
    return { stream };
  }
  return { specificationVersion: "v3", provider: "simulation", modelId: "planned", doStream };
}

/** The planned step for the turn's message. The end of a "poll" is answered with another, for as long as it wakes the model. */
function* partsOf(world: World, sessionId: string, step: number): Generator<StreamPart> {
  const { timeline, steps } = world.logs.get(sessionId);
  const { text, endedCall } = timeline.items.find(({ id }) => id === timeline.run.turnId)?.content.value ?? {};
  const plan = endedCall?.name === "poll" ? [[{ tool: "poll", takesMs: 1_000, worker: "" }]] : world.plans.get(text);
  const calls = plan?.[step] ?? [];
  for (const delta of words) yield { type: "text-delta", id: "text", delta };
  yield { type: "text-end", id: "text" };
  for (const [index, call] of calls.entries()) {
    const [toolName, input] = callFor(world, call, `call ${index} of step ${steps} in ${sessionId.slice(0, 6)}`);
    yield { type: "tool-call", toolCallId: `call${index}`, toolName, input: JSON.stringify(input) };
  }
  yield { type: "finish", finishReason: { unified: calls.length > 0 ? "tool-calls" : "stop" } };
}

function callFor(world: World, { tool, plan, takesMs, worker }: Call, intent: string): [string, object] {
  if (tool === "remind") return ["reminder_set", { text: intent, afterSeconds: 1 + takesMs / 1_000 }];
  if (tool === "handoff") return [tool, {}];
  if (!plan) return [tool, { intent, takesMs, worker }];
  world.plans.set(intent, plan);
  return [tool, { message: intent }];
}
