import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { explore, givenScript, timeoutFor } from "./explore.js";
import { latest } from "./log.js";
import { type Script, scripts } from "./script.js";
import { simulate } from "./simulate.js";

vi.mock("node:timers/promises", async () => ({ setTimeout: (await import("./clock.js")).delay }));
// Turns share out a real thread, and simulated servers have none.
vi.mock("../../server/turns.js", () => ({ takeTurn: async () => () => {}, waitForTurn: async () => {} }));

const defaultRuns = 150;

/** A simulation that stopped reaching one of these would still pass, and prove less. */
const interestingStates = [
  ...["page", "server"].flatMap((place) => ["write", "read", "ask"].map((kind) => `${place}_${kind} runs`)),
  ...["SUCCEEDED", "FAILED", "DENIED", "CANCELLED", "TIMED_OUT", "OUTCOME_UNKNOWN"].map((end) => `a call is ${end}`),
  ...["QUEUED", "WITHDRAWN", "INTERRUPTED"].map((state) => `a message is ${state}`),
  ...["WAITING", "STOPPED", "FAILED"].map((state) => `a run is ${state}`),
  ...["sendMessage", "claimToolCall", "submitToolResult", "stopRun"].map((method) => `the reply to ${method} is lost`),
  "a read-only call is tried again",
  "a lost step is repeated",
  "a closing server hands work over",
  "two servers race to append",
  "a log is compacted",
  "a run has follow-ups",
  "a tab resumes from a snapshot",
  "a tab polls",
  "a session is deleted",
  "a reload finds a result",
  "page_scoped runs",
  "a call follows its step's navigation",
  ...["NEW_MESSAGE", "PAGE_MOVED"].map((cause) => `a call is put off: ${cause}`),
  ...["unreachable", "rate-limited"].map((cause) => `an input is waiting: ${cause}`),
  ...["unreachable", "unauthenticated", "reloaded", "expired", "stopped", "user-changed"].map(
    (cause) => `an input is failed: ${cause}`,
  ),
  "an action meets an open call",
  "a late Stop spares a turn",
  "a tab hears from another that its user has gone",
  ...["the same", "another"].map((user) => `a cached page returns to ${user} user`),
];

/** By chance, Stop is seldom pressed in a tab that has missed the start of a turn. */
const lateStop: Script = {
  seed: 1,
  servers: 2,
  credentials: "cookie",
  moves: [
    { do: "send", tab: 0, plan: [[{ tool: "page_ask", takesMs: 0, fails: false }]], thenMs: 2_500 },
    { do: "openTab", thenMs: 2_500 },
    { do: "cut", tab: 0, silently: true, thenMs: 0 },
    { do: "send", tab: 1, plan: [[{ tool: "page_ask", takesMs: 0, fails: false }]], thenMs: 600 },
    { do: "stop", tab: 0, thenMs: 2_500 },
  ],
};

if (givenScript) {
  test("every guarantee holds through the given script", async () => {
    expect((await simulate(givenScript)).violations).toEqual([]);
  });
} else {
  test("every guarantee holds through any mix of commands and faults", {
    timeout: timeoutFor(defaultRuns),
  }, async () => {
    const file = "test/simulation/simulation.test.ts";
    const reached = await explore({ scripts, examples: [lateStop], simulate, defaultRuns, file });
    expect(
      interestingStates.filter((state) => !reached.has(state)),
      "states that no script reached",
    ).toEqual([]);
  });

  test("a printed script replays to the same logs", async () => {
    // An error's id comes from the system's randomness, and decides nothing.
    const play = async (script: Script): Promise<string> =>
      JSON.stringify(
        [...(await simulate(script)).logs].map(([id, log]) => [id, log.folds.length, latest(log)]),
        (key, value) => (typeof value === "bigint" ? String(value) : key === "errorId" ? "" : value),
      ).replace(/\(\w{12}\)/g, "");
    const script = fc.sample(
      scripts.filter(({ moves }) => moves.length > 40),
      { seed: 1, numRuns: 1 },
    )[0];
    const first = await play(script);
    expect(await play(JSON.parse(JSON.stringify(script)))).toBe(first);
    expect(await play({ ...script, seed: script.seed + 1 })).not.toBe(first);
  });
}
