import fc from "fast-check";
import { index, oneOf, outages, record, troubleStore, type ValueOf, weighted } from "../script.js";

// What can happen to work that outlasts a turn. People here use the API directly, and pages are simulated elsewhere.

const simpleTools = ["write", "ask", "page", "form", "export", "fetch", "render", "renderLater"] as const;

const behaviour = {
  takesMs: oneOf(0, 0, 200, 3_000, 15_000),
  /** What whoever was handed a deferred call does. */
  worker: oneOf("settles", "settles", "settles", "settles twice", "forgets"),
};
const stepsOf = <Call>(call: fc.Arbitrary<Call>) =>
  fc.array(fc.array(call, { minLength: 1, maxLength: 3 }), { minLength: 1, maxLength: 2 });
const simple = record({ tool: oneOf(...simpleTools, "ask", "write"), ...behaviour });
const delegating = <Call>(call: fc.Arbitrary<Call>) =>
  record({ tool: oneOf("helper", "helperLater"), plan: stepsOf(call) });
const call = fc.oneof(
  { weight: 4, arbitrary: simple },
  { weight: 2, arbitrary: record({ tool: oneOf("remind", "remind", "remind", "handoff", "poll"), ...behaviour }) },
  {
    weight: 4,
    arbitrary: delegating(fc.oneof({ weight: 7, arbitrary: simple }, { weight: 1, arbitrary: delegating(simple) })),
  },
);

const session = fc.nat(1);
const operator = oneOf("ida", "joe");

const personsMove = fc.oneof(
  weighted(10, "send", { session, plan: stepsOf(call) }),
  weighted(4, "send", { session, plan: fc.constant([]) }),
  weighted(8, "answer", { session, call: index, agrees: oneOf(true, true, true, false) }),
  weighted(3, "stop", { session }),
  weighted(2, "cancel", { session, call: index }),
  weighted(1, "edit", { session, message: index }),
  weighted(1, "regenerate", { session }),
  weighted(1, "delete", { session }),
  weighted(2, "schedule", { session, afterMs: oneOf(500, 5_000, 30_000), run: fc.boolean() }),
  weighted(2, "requestHandoff", { session }),
  weighted(1, "cancelHandoff", { session }),
  weighted(3, "takeOver", { session, operator }),
  weighted(2, "handBack", { session, operator }),
);

export const relayedCommits = [
  "starts a child",
  "copies a child's words",
  "stops a child",
  "ends a child",
  "erases",
] as const;

const fault = fc.oneof(
  troubleStore,
  ...outages,
  // Chance alone would seldom hit the moment between a commit in one session and the next in another.
  weighted(4, "crashOnCommit", { that: oneOf(...relayedCommits) }),
  weighted(1, "jumpClock", { byMs: oneOf(11_000, 61_000, -5_000) }),
);

export const scripts = record({
  seed: fc.noShrink(fc.nat()),
  servers: fc.integer({ min: 2, max: 3 }),
  moves: fc.array(fc.oneof({ weight: 3, arbitrary: personsMove }, { weight: 1, arbitrary: fault }), {
    maxLength: 30,
    size: "max",
  }),
});

export type Script = ValueOf<typeof scripts>;
export type Move = Script["moves"][number];
export type Call = ValueOf<typeof call>;
