import { defineTool } from "sidecall";
import { implement } from "sidecall/server";
import { expect, test, vi } from "vitest";
import { z } from "zod";
import { refusal, startApp } from "../app.js";
import { recordingModel, resultsIn } from "../models.js";

const inCents = z.object({ sum: z.number().transform((sum) => sum * 100) });
const plain = z.object({ sum: z.number() });

test.for([
  ["the same schema, with a transform", inCents, inCents, { sum: 500 }],
  ["new words, and a transform", inCents, z.object({ sum: inCents.shape.sum.describe("In euros") }), { sum: 500 }],
  ["a tighter rule at the root", { type: "object" }, { type: "object", allOf: [{ required: ["total"] }] }, undefined],
  ["a new optional field", plain, plain.extend({ note: z.string().optional() }), { sum: 5 }],
  ["a renamed field", plain, z.object({ total: z.number() }), undefined],
  ["a renamed optional field", plain, z.object({ total: z.number().optional() }), undefined],
  ["a new default", plain, plain.extend({ currency: z.string().default("EUR") }), undefined],
  ["a tighter rule", plain, z.object({ sum: z.number().max(1) }), undefined],
])("a call that waits through a deploy runs only on input that still fits: %s", async ([, before, after, ranOn]) => {
  const run = vi.fn(() => "paid");
  const model = recordingModel([["back", "front"].map((call) => ({ call, input: { sum: 5 } })), "done"]);
  const agentWith = (input) => ({
    model,
    tools: [
      implement(defineTool({ name: "back", description: "Pay.", mode: "backend", input }), run),
      defineTool({ name: "front", description: "Pay.", input }),
    ],
  });
  const app = await startApp(agentWith(before));
  const { sessionId, turn } = await app.ask("go");
  await app.restart({ agents: { test: agentWith(after) } });
  for (const { callId } of turn.pendingCalls) await app.rpc.decideApproval({ sessionId, callId, approved: true });
  const claim = { sessionId, callId: turn.pendingCalls[1].callId, claimId: "c" };
  const claimed = await refusal(app.rpc.claimToolCall(claim));
  if (ranOn) await app.rpc.submitToolResult({ ...claim, outcome: { case: "text", value: "paid" } });
  await expect.poll(() => model.requests.length).toBe(2);

  const changed = expect.stringContaining("The tool has changed");
  expect([run.mock.calls.map(([input]) => input), claimed, resultsIn(model.requests[1])]).toEqual(
    ranOn
      ? [[ranOn], "not refused", Array(2).fill(expect.stringContaining("paid"))]
      : [[], changed, [changed, changed]],
  );
});
