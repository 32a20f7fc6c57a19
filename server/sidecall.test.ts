import { defineTool } from "sidecall";
import { createSidecall, implement } from "sidecall/server";
import { scriptedModel } from "sidecall/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import * as mini from "zod/mini";

const tool = (spec) => defineTool({ name: "cart.add", description: "", ...spec });

function start(agent, options) {
  const agents = { shop: { model: scriptedModel([]), ...agent } };
  return () => createSidecall({ agents, authenticate: () => null, database: ":memory:", ...options }).close();
}

test.each([
  [[tool({ mode: "human", approval: true })], /human tool .* cannot also ask/],
  [[tool({ effect: "sensitive", approval: false })], /sensitive tool always asks/],
  [[tool({ effect: "sensitive", approval: () => true })], /sensitive tool always asks/],
  [[tool({ effect: "readonly" })], /"readonly" is not an effect/],
  [[tool({ mode: "backend" })], /needs its code/],
  [[implement(tool(), () => 1)], /needs mode: "backend"/],
  [[tool(), tool()], /would both be "cart_add"/],
  [[tool(), tool({ name: "cart_add" })], /would both be "cart_add"/],
  [[tool({ input: z.string() })], /type "object"/],
  [[tool({ input: z.object({ when: z.date() }) })], /Date/],
  [[tool({ input: mini.object({}) })], /cannot describe itself/],
  [[tool({ input: { type: "object", properties: { a: { $ref: "other.json" } } } })], /refers to other.json/],
  [[tool({ timeoutMs: Infinity })], /timeoutMs must be/],
])("a contradiction fails at start-up, naming the agent and the tool (%#)", (tools, problem) => {
  expect(start({ tools })).toThrow(problem);
  expect(start({ tools })).toThrow(/^Agent "shop": .*"cart\.add"/);
});

test.each([
  [{}, { authenticate: undefined }, /needs `authenticate`/],
  [{}, { agents: {} }, /at least one agent/],
  [{}, { database: "mysql://db/app" }, /path of a SQLite file/],
  [{ model: "gpt" }, {}, /AI SDK provider package/],
  [{ model: { specificationVersion: "v2" } }, {}, /Upgrade its provider package/],
  [{ maxSteps: 0 }, {}, /maxSteps must be/],
  [{ attachments: true }, {}, /attachments must be a list with any of \["image","pdf","text"\]/],
  [{ attachments: ["image/png"] }, {}, /attachments must be a list/],
])("a set-up that cannot work says why (%#)", (agent, options, problem) => {
  expect(start(agent, options)).toThrow(problem);
});

test("a host with no lasting disk never gets a file by default", () => {
  vi.stubEnv("VERCEL", "1");
  onTestFinished(vi.unstubAllEnvs);
  expect(start({}, { database: undefined })).toThrow(/would not last/);
});
