import { setImmediate as nextTurn } from "node:timers";
import { RunState } from "../../../gen/ts/sidecall/v1/session_pb.js";
import { createSqliteStore } from "../../../server/store/sqlite.js";
import { installClock } from "../clock.js";
import { moveOnServer } from "../moves.js";
import { seedRandomness } from "../random.js";
import { highLimits, startServer } from "../server.js";
import { check } from "../world.js";
import { createAgents, longestWaitMs } from "./agents.js";
import { noteAppend } from "./entries.js";
import { checkOutcome, createLatenessCheck, unfinishedIn } from "./outcome.js";
import { answerCard, cardsIn, makePersonsMove, ownLogs, runPageCalls, send } from "./people.js";
import type { Script } from "./script.js";
import { liveLogs, type World } from "./world.js";

/** By then, each fault that ends by itself has, and each request has been tried again. */
const faultsEndMs = 35_000;
/** Enough for two steps of waits at each depth, and much less than a subagent's own deadline. */
const patienceMs = 12 * longestWaitMs;
const lookEveryMs = 500;

/** Plays a script, and then stops its faults. Rejects at the first step that breaks a guarantee. */
export async function simulate({ seed, servers, moves }: Script): Promise<World> {
  // Simulated time never yields to the event loop, which the test runner needs now and then.
  await new Promise((resolve) => nextTurn(resolve));
  const unseed = seedRandomness(seed);
  const world: World = {
    ...{ database: createSqliteStore(":memory:"), clock: installClock(), servers: [], limits: { user: highLimits } },
    createAgents: () => createAgents(world),
    onAppend: (writer, append) => noteAppend(world, writer, append),
    ...{
      logs: new Map(),
      plans: new Map(),
      effects: new Map(),
      settlements: new Map(),
      posts: new Map(),
      holdIds: new Map(),
    },
    ...{ conversations: [{ key: "a" }, { key: "b" }], consents: new Set(), seenByPage: new Set() },
    ...{ requestCount: 0, closeCount: 0, reached: new Set(), violations: [] },
  };

  async function pass(ms: number): Promise<void> {
    for (let left = ms; left >= 0; left -= lookEveryMs) {
      await world.clock.advance(Math.min(left, lookEveryMs));
      runPageCalls(world);
      if (world.violations.length > 0) throw new Error(world.violations[0]);
    }
  }

  const checkLateness = createLatenessCheck(world);

  /** The person agrees to all that is asked, until nothing is left to do. */
  async function seeThrough(): Promise<void> {
    for (let waited = 0; ; waited += 2_000) {
      for (const log of ownLogs(world)) for (const card of cardsIn(log)) answerCard(world, log, card, true);
      await pass(2_000);
      checkLateness();
      const [problem] = ownLogs(world).flatMap((log) => unfinishedIn(world, log) ?? []);
      if (!problem) return;
      check(world, "ends", waited < patienceMs, () => problem);
    }
  }

  try {
    while (world.servers.length < servers) world.servers.push(startServer(world));
    for (const move of moves) {
      if ("session" in move) makePersonsMove(world, move);
      else if ("server" in move) moveOnServer(world, world.servers[move.server % servers], move);
      else if (move.do === "crashOnCommit") world.crashOnCommit = move.that;
      else world.clock.jumpWallClock(move.byMs);
      await pass(move.thenMs);
    }
    world.crashOnCommit = undefined;
    await pass(faultsEndMs);
    await seeThrough();
    const lastWords = ownLogs(world).map((log) => ({ log, text: send(world, { sessionId: log.id }, []) }));
    await seeThrough();
    for (const { log, text } of lastWords) {
      const { items, run } = log.timeline;
      const isAnswered = run.state === RunState.COMPLETED && items.at(-2).content.value.text === text;
      check(world, "ends", isAnswered, () => `a new message gets no answer: the run is ${RunState[run.state]}`);
    }
    if (liveLogs(world).length < world.logs.size - 1) world.reached.add("subagents are deleted");
    checkOutcome(world);
    await pass(0);
    return world;
  } finally {
    world.clock.uninstall();
    unseed();
    await world.database.close();
  }
}
