import { setImmediate as nextTurn } from "node:timers";
import { createSqliteStore } from "../../server/store/sqlite.js";
import { agentName, createAgent } from "./agent.js";
import { checkLogs, checkQuietTabs } from "./checks.js";
import { installClock } from "./clock.js";
import { noteAppend } from "./log.js";
import { makeMove } from "./moves.js";
import { seedRandomness } from "./random.js";
import { checkRecovery } from "./recovery.js";
import type { Script } from "./script.js";
import { highLimits, startServer } from "./server.js";
import type { World } from "./world.js";

/** Plays a script, and then stops its faults. Rejects at the first step that breaks a guarantee. */
export async function simulate({ seed, servers, credentials, moves }: Script): Promise<World> {
  // Simulated time never yields to the event loop, which the test runner needs now and then.
  await new Promise((resolve) => nextTurn(resolve));
  const unseed = seedRandomness(seed);
  const world: World = {
    database: createSqliteStore(":memory:"),
    clock: installClock(),
    createAgents: () => new Map([[agentName, createAgent(world)]]),
    onAppend: (writer, append) => noteAppend(world, writer, append),
    logs: new Map(),
    servers: [],
    tabs: [],
    browser: { credentials, signedIn: "ann", localStorage: new Map(), cached: [] },
    limits: { user: highLimits },
    inputs: new Map(),
    drafts: new Map(),
    stops: new Map(),
    pageCount: 0,
    closeCount: 0,
    inputCount: 0,
    signIns: 0,
    modelFaults: [],
    networkFaults: [],
    effects: new Map(),
    consents: new Map(),
    reached: new Set(),
    violations: [],
  };

  async function pass(ms: number): Promise<void> {
    await world.clock.advance(ms);
    checkLogs(world);
    checkQuietTabs(world);
    if (world.violations.length > 0) throw new Error(world.violations[0]);
  }

  try {
    while (world.servers.length < servers) world.servers.push(startServer(world));
    for (const move of moves) {
      await makeMove(world, move);
      await pass(move.thenMs);
    }
    await checkRecovery(world, pass);
    return world;
  } finally {
    world.clock.uninstall();
    unseed();
    await world.database.close();
  }
}
