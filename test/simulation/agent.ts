import { widgetAlias } from "../../sdk/contract/names.js";
import { type Agent, implement } from "../../server/agents/agent.js";
import type { CallOptions, PromptMessage, StreamPart } from "../../server/models/language-model.js";
import { textIn } from "./inputs.js";
import { promptProblem } from "./prompt-rules.js";
import { below } from "./random.js";
import { handlerOf, pageTools, picker, question, serverTools } from "./tools.js";
import { check, injected, type World } from "./world.js";

/** What the model says in every step. Its pieces repeat, so that one lost or doubled cannot be told by its text. */
const words = ["ha ", "ha ", "ha ", "ha."];
export const answer = words.join("");

/** The helper model's title and follow-up. */
const helperLine = "More?";

export const agentName = "simulated";

export function createAgent(world: World): Agent {
  async function doStream(sessionId: string, { prompt }: CallOptions) {
    const problem = promptProblem(prompt);
    check(world, "prompt", !problem, () => `${problem}: ${JSON.stringify(prompt)}`);
    const fault = world.modelFaults.shift();
    if (fault === "overloaded" || fault === "refuses") {
      throw Object.assign(new Error(injected), { statusCode: fault === "refuses" ? 400 : 503 });
    }
    const parts = partsOf(world, sessionId, prompt, fault !== "breaks off" && fault !== "hangs");
    const stream = new ReadableStream<StreamPart>({
      async pull(controller) {
        await world.clock.sleep(below(fault === "dawdles" ? 4_000 : 60));
        const { done, value } = parts.next();
        if (!done) controller.enqueue(value);
        else if (fault !== "hangs") controller.close();
      },
    });
    return { stream };
  }
  async function writeLine() {
    const stream = new ReadableStream<StreamPart>({
      async start(controller) {
        controller.enqueue({ type: "text-delta", id: "text", delta: helperLine });
        await world.clock.sleep(700);
        controller.enqueue({ type: "finish", finishReason: { unified: "stop" } });
        controller.close();
      },
    });
    return { stream };
  }
  return {
    model: ({ sessionId }) => ({
      specificationVersion: "v3",
      provider: "simulation",
      modelId: "planned",
      doStream: (options) => doStream(sessionId, options),
    }),
    // Slow enough for the next message, a crash or a deletion to meet a wrap-up.
    helperModel: { specificationVersion: "v3", provider: "simulation", modelId: "helper", doStream: writeLine },
    tools: [...pageTools, question, ...serverTools.map((tool) => implement(tool, handlerOf(world, tool.name)))],
    widgets: [picker],
    modelTimeoutMs: 20_000,
  };
}

/** The planned step for the last input. One that never finishes still makes all its calls first. */
function* partsOf(world: World, sessionId: string, prompt: PromptMessage[], finishes: boolean): Generator<StreamPart> {
  const asked = prompt.findLast((message) => message.role === "user");
  const text = textIn(asked);
  const told = JSON.stringify(prompt.filter(({ role }) => role !== "assistant"));
  const url = told.match(/https:[^"\\]+/g)?.at(-1);
  // A person may send a text again after Stop, and then it is a new request.
  const copy = JSON.stringify(prompt.filter(({ role }) => role === "user")).split(new RegExp(`${text}\\b`)).length - 1;
  const step = prompt.slice(prompt.lastIndexOf(asked)).filter(({ role }) => role === "tool").length;
  const calls = world.inputs.get(text).plan[step] ?? [];
  const name = `${text}, copy ${copy} in ${sessionId.slice(0, 6)}, step ${step}`;
  for (const delta of words) yield { type: "text-delta", id: "text", delta };
  yield { type: "text-end", id: "text" };
  for (const [index, { tool, ...behaviour }] of calls.entries()) {
    const input = JSON.stringify({ step: name, intent: `${name}, call ${index}`, url, ...behaviour });
    const toolName = tool === "widget" ? widgetAlias(picker.name) : tool;
    // Some providers use the same ids in every step.
    yield { type: "tool-call", toolCallId: `call${index}`, toolName, input };
  }
  if (finishes) yield { type: "finish", finishReason: { unified: calls.length > 0 ? "tool-calls" : "stop" } };
}
