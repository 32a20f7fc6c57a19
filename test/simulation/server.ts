import { createReport } from "../../server/diagnostics.js";
import { createSessionService, type SessionServiceImpl } from "../../server/rpc/service.js";
import { createFeeds } from "../../server/runtime/feed.js";
import { createJournal } from "../../server/runtime/journal.js";
import { createWorker } from "../../server/runtime/worker.js";
import { createAgent } from "./agent.js";
import { type Host, on } from "./clock.js";
import { connectStore, type StoreLink } from "./database.js";
import { check, injected, type World } from "./world.js";

export interface Server {
  host: Host;
  link: StoreLink;
  service: SessionServiceImpl;
  isClosing: boolean;
  /** Resets each connection that it has open. */
  connections: Set<() => void>;
  kill(): void;
  close(): Promise<void>;
}

/** What `createSidecall` puts together, less HTTP. */
export function startServer(world: World): Server {
  const host: Host = { name: `the server started at ${world.clock.now()} ms` };
  return on(host, () => {
    const report = createReport({ error: (line) => check(world, "quiet", isExpected(line), () => line) });
    const agents = new Map([["simulated", createAgent(world)]]);
    const link: StoreLink = { host };
    const store = connectStore(world, link);
    const journal = createJournal(store, report, (sessionId, lease) => worker.start(sessionId, lease));
    const worker = createWorker({ store, journal, agents, report });
    const feeds = createFeeds(journal, store);
    const server: Server = {
      host,
      link,
      service: createSessionService({ agents, journal, store, feeds }, report),
      isClosing: false,
      connections: new Set(),
      kill() {
        host.isDead = true;
        for (const reset of server.connections) reset();
      },
      async close() {
        server.isClosing = true;
        feeds.closeAll();
        await worker.close();
        server.kill();
      },
    };
    return server;
  });
}

function isExpected(line: string): boolean {
  return [injected, "answer broke off", "took too long to answer"].some((words) => line.includes(words));
}
