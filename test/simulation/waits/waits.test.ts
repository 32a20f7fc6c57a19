import { expect, test, vi } from "vitest";
import { explore, givenScript, timeoutFor } from "../explore.js";
import { relayedCommits, type Script, scripts } from "./script.js";
import { simulate } from "./simulate.js";

vi.mock("node:timers/promises", async () => ({ setTimeout: (await import("../clock.js")).delay }));
// Turns share out a real thread, and simulated servers have none.
vi.mock("../../../server/turns.js", () => ({ takeTurn: async () => () => {}, waitForTurn: async () => {} }));

const defaultRuns = 80;

/** A simulation that stopped reaching one of these would still pass, and prove less. */
const interestingStates = [
  ...["write", "ask", "page", "form", "export", "fetch", "render", "renderLater"].map((tool) => `${tool} runs`),
  ...["export", "renderLater", "reminder.set", "helperLater"].map((tool) => `the end of ${tool} wakes the model`),
  ...["SUCCEEDED", "CANCELLED", "OUTCOME_UNKNOWN"].flatMap((end) => [`helper is ${end}`, `a copy is ${end}`]),
  ...relayedCommits.map((that) => `a server crashes on a commit that ${that}`),
  ...["HANDOFF_REQUESTED", "HANDOFF_UNANSWERED", "HANDOFF_CANCELLED", "OPERATOR_JOINED", "OPERATOR_LEFT"].map(
    (kind) => `a notice is ${kind}`,
  ),
  "render is OUTCOME_UNKNOWN",
  "a settlement comes early",
  "a settlement is refused: AlreadyExists",
  "a scheduled post is delivered",
  "an end after Stop wakes nobody",
  "a sixth run does not begin",
  "a deferred call moves to the background",
  "an operator replies",
  "a hold lapses",
  "the model answers after a handoff",
  "a message meets a background subagent's approval",
  "a subagent's subagent has answered",
  "subagents are deleted",
  "two servers race to append",
];

const quick = { takesMs: 0, worker: "settles" };
const slowPage = { tool: "page", ...quick, takesMs: 3_000 };
const asking = (tool) => [[{ tool, plan: [[{ tool: "ask", ...quick }]] }]];
const scriptOf = (...moves) =>
  ({ seed: 1, servers: 2, moves: moves.map((move) => ({ thenMs: 2_500, ...move })) }) as Script;

/** What chance seldom brings about. */
const examples = [
  scriptOf(
    { do: "send", session: 0, plan: asking("helperLater") },
    { do: "send", session: 0, plan: [] },
    { do: "crashOnCommit", that: "erases" },
    { do: "delete", session: 0 },
  ),
  scriptOf(
    { do: "send", session: 0, plan: [[{ tool: "poll", ...quick, takesMs: 1_000 }]] },
    { do: "send", session: 1, plan: [[{ tool: "helper", plan: asking("helper") }]] },
  ),
  scriptOf(
    { do: "crashOnCommit", that: "copies a child's words" },
    { do: "send", session: 0, plan: [[{ tool: "helper", plan: [] }]] },
    { do: "send", session: 1, plan: [[{ tool: "render", ...quick, takesMs: 15_000 }]], thenMs: 8_000 },
    { do: "send", session: 1, plan: [] },
  ),
  // The page's claim comes after Stop, and before the subagent has heard of that.
  scriptOf(
    { do: "crashOnCommit", that: "stops a child" },
    { do: "send", session: 0, plan: [[{ tool: "helper", plan: [[slowPage, slowPage, slowPage]] }]] },
    { do: "stop", session: 0 },
  ),
  scriptOf(
    { do: "send", session: 0, plan: [] },
    { do: "requestHandoff", session: 0 },
    { do: "cancelHandoff", session: 0 },
    { do: "takeOver", session: 0, operator: "ida" },
    { do: "handBack", session: 0, operator: "ida" },
    { do: "edit", session: 0, message: 0 },
  ),
];

if (givenScript) {
  test("every guarantee holds through the given script", async () => {
    expect((await simulate(givenScript)).violations).toEqual([]);
  });
} else {
  test("work that outlasts a turn keeps every guarantee through any mix of commands and faults", {
    timeout: timeoutFor(defaultRuns),
  }, async () => {
    const reached = await explore({ scripts, examples, simulate, defaultRuns, file: "test/simulation/waits" });
    expect(
      interestingStates.filter((state) => !reached.has(state)),
      "states that no script reached",
    ).toEqual([]);
  });
}
