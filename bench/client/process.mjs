// The measured process: one contender's browser bundle, with a fetch that plays frames made beforehand.
import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";
import { offer } from "../child.mjs";
import { cpuMicroseconds } from "../meters.mjs";
import { medians } from "../stats.mjs";
import { play } from "./player.mjs";
import { propsScenario, textScenario } from "./scenarios.mjs";

const [name, bundle] = process.argv.slice(2);
const { record, receive } = await import(pathToFileURL(bundle));

offer({
  text: ({ histories, forMs }) => measure(histories.map(textScenario), forMs),
  props: ({ sizes, forMs }) => measure(sizes.map(propsScenario), forMs),
});

/** Scenarios take turns for at least `forMs`, so that none has warmer code than another. Gives the medians of each. */
async function measure(scenarios, forMs) {
  const cases = scenarios.map((scenario) => ({ scenario, recording: record(scenario), answers: [] }));
  for (const start = performance.now(); performance.now() - start < forMs; ) {
    for (const { scenario, recording, answers } of cases) answers.push(await receiveAnswer(scenario, recording));
  }
  return cases.map(({ answers }) => medians(answers));
}

async function receiveAnswer(scenario, { stream, unary }) {
  const wholeSize = scenario.size(scenario.value);
  let cpuAtFirstDelta;
  let publishes = 0;
  let partials = 0;
  globalThis.fetch = async (url) =>
    unary?.(url) ??
    play(stream, () => {
      publishes = 0;
      cpuAtFirstDelta = cpuMicroseconds();
    });
  const { value, messageCount } = await receive(scenario, (soFar) => {
    const size = scenario.size(soFar);
    publishes++;
    if (cpuAtFirstDelta && size > 0 && size < wholeSize) partials++;
  });
  const cpu = cpuMicroseconds() - cpuAtFirstDelta;
  assert.deepEqual(value, scenario.value, `${name} ended with the wrong value`);
  assert.equal(messageCount, scenario.history.length + 2, `${name} lost messages`);
  return { cpu, publishes, partials, deltas: scenario.deltas.length };
}
