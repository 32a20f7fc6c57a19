// Providers' caches and reasoning signatures hold only while each prompt begins with the last one.
import { scriptedModel } from "sidecall/testing";
import { expect, onTestFinished, test } from "vitest";
import { promptProblem } from "../../simulation/prompt-rules.js";
import { below, seedRandomness } from "../../simulation/random.js";
import { cartAdd, cartRead, startApp } from "../app.js";

const pick = (choices) => choices[below(choices.length)];

/** The prompt as a cache sees it: one run of text. */
function flatten({ tools, prompt }) {
  const partsOf = ({ role, content }) =>
    role === "system"
      ? [content]
      : content.map((part) => [role, part.toolCallId, part.input, part.text ?? part.output?.value ?? part.filename]);
  return [tools, ...prompt.flatMap(partsOf)].map((each) => JSON.stringify(each)).join("\n");
}

/** All that may make a prompt differ from the last before its end. docs/context.md also lists failed steps and files past their limit. */
function causeOf(before, after) {
  const differs = (read) => JSON.stringify(read(before)) !== JSON.stringify(read(after));
  if (differs(({ revisions }) => revisions)) return "an edit or a regeneration";
  if (differs(({ step }) => [step.promptStartId, step.excerptEndId])) return "excerpts or a summary";
  if (differs(({ tools }) => tools)) return "other tools";
  if (differs(({ prompt }) => prompt[0])) return "other instructions";
  return "none";
}

async function converse(seed: number) {
  onTestFinished(seedRandomness(seed));
  const requests = [];
  const world = {
    revisions: 0,
    instructions: "One.",
    context: {},
    tools: [cartRead, cartAdd] as { name: string; unavailableReason?: string }[],
  };
  const scripted = scriptedModel(({ step, has, context }) => {
    requests.at(-1).sawContext = context;
    const calls = [cartRead, cartAdd].filter(has).map((call) => ({ call, input: { sku: "a" } }));
    return step < 2 && calls.length > 0 && below(2)
      ? [{ reasoning: "Hm." }, ...calls.slice(below(calls.length))]
      : "Fine.";
  });
  const doStream = (request) => {
    requests.push({ ...request, revisions: world.revisions, context: world.context });
    return scripted.doStream(request as never);
  };
  const app = await startApp({
    model: { ...scripted, doStream },
    helperModel: scriptedModel(["Summed up."]),
    instructions: () => world.instructions,
    tools: [cartRead, cartAdd],
    contextTokens: 2_500,
  });
  const page = () => {
    if (below(2))
      world.context = Object.fromEntries(
        ["a", "b", "c"].filter(() => below(4)).map((name) => [name, pick([1, 2, null])]),
      );
    if (!below(15))
      world.tools = pick([[cartRead], [cartRead, cartAdd], [cartRead, { ...cartAdd, unavailableReason: "Shut" }]]);
    const context = Object.entries(world.context).map(([name, value]) => ({ name, valueJson: JSON.stringify(value) }));
    return {
      manifest: {
        tools: world.tools.map(({ name, unavailableReason }) => ({ name, unavailableReason })),
        context,
      },
      wait: true,
    };
  };
  let { sessionId, turn } = await app.ask("hello", page());
  const anInput = async () => {
    world.revisions++;
    return pick((await app.session(sessionId)).items.filter(({ id, turnId, posted }) => id === turnId && !posted))?.id;
  };
  const say = () => app.ask("word ".repeat(1 + below(200)), { sessionId, ...page() });
  const moves = [
    ...Array(12).fill(say),
    async () => {
      const { attachment } = await app.rpc.uploadAttachment({
        sessionId,
        name: "a",
        data: Buffer.from(`${below(3)}`.repeat(2_000)),
      });
      return app.ask("see", { sessionId, attachmentIds: [attachment.id], ...page() });
    },
    () => app.sidecall.as({ userId: "ann" }).post({ sessionId, text: "News." }).then(say),
    () => app.rpc.stopRun({ sessionId }).then(say),
    () => app.restart().then(say),
    () => {
      world.instructions += "!";
      return say();
    },
    async () => app.ask("edited", { sessionId, replacesItemId: await anInput(), ...page() }),
    async () => app.rpc.regenerate({ sessionId, turnId: await anInput(), ...page() }),
  ];
  for (let count = 0; count < 40; count++) {
    const [call] = turn.pendingCalls;
    const value = call?.name === "cart.read" ? JSON.stringify("r".repeat(pick([10, 3_000]))) : '{"count":1}';
    const answer = () =>
      app.rpc.submitToolResult({ sessionId, callId: call.callId, outcome: { case: "json", value }, ...page() });
    ({ turn } = await (call && below(6) ? answer : pick(moves))());
  }
  const lines = (await app.sidecall.exportSession(sessionId)).trim().split("\n");
  const steps = lines.flatMap((line) => JSON.parse(line).record?.step ?? []);
  expect(steps).toHaveLength(requests.length);
  return requests.map((request, index) => ({ ...request, step: steps[index] }));
}

test.each([1, 2, 3, 4])("each prompt extends the last, but for the stated causes (seed %i)", async (seed) => {
  const requests = await converse(seed);
  let extended = 0;
  for (const [index, request] of requests.entries()) {
    expect(promptProblem(request.prompt.slice(1))).toBeUndefined();
    expect(request.sawContext).toEqual(request.context);
    const before = requests[index - 1];
    if (!before || causeOf(before, request) !== "none") continue;
    expect(flatten(request).slice(0, flatten(before).length)).toBe(flatten(before));
    extended++;
  }
  expect(extended).toBeGreaterThan(requests.length / 2);
});

test("a step is told only the entries that have changed", async () => {
  const model = scriptedModel(({ prompt }) => JSON.stringify(prompt.at(-1).content));
  const app = await startApp({ model });
  const ask = async (values) => {
    const context = Object.entries(values).map(([name, value]) => ({ name, valueJson: `${value}` }));
    const { turn } = await app.ask("go", { sessionKey: "key", manifest: { context } });
    return JSON.parse(turn.text).map(({ text }) => text.replace(/^\[.*?\] /, ""));
  };
  expect(await ask({ a: 1, b: 1, c: 1 })).toEqual(["go", '{"a":1,"b":1,"c":1}']);
  expect(await ask({ b: 2, a: 1 })).toEqual(["go", '["c"]', '{"b":2}']);
  expect(await ask({ a: 1, b: 2 })).toEqual(["go"]);
});
