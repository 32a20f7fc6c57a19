import type { Authenticate } from "./access/identity.js";
import type { Agent } from "./agents/agent.js";
import { checkAgent } from "./agents/toolbox.js";
import { createReport, type Logger } from "./diagnostics.js";
import { createHandlers, type FetchHandler, type NodeHandler } from "./rpc/http.js";
import { createSessionService } from "./rpc/service.js";
import { createFeeds } from "./runtime/feed.js";
import { createJournal } from "./runtime/journal.js";
import { createWorker } from "./runtime/worker.js";
import { openStore } from "./store/open.js";

export interface SidecallOptions {
  /** By name. A client may leave the name out if there is only one. */
  agents: Record<string, Agent>;
  /** Says who sent each request. That user owns the sessions that they start, and nobody else can reach them. */
  authenticate: Authenticate;
  /** The path that the service is under, such as "/assistant". Defaults to the root. */
  prefix?: string;
  /**
   * A SQLite file, ":memory:" in tests, or a postgres:// URL, which needs the `pg` package.
   * Defaults to "sidecall.db" in the working directory.
   */
  database?: string;
  /** Deletes each session once it has been idle for this many days. By default, none is ever deleted. */
  retentionDays?: number;
  /** Defaults to `console`. */
  logger?: Logger;
  /** Gets each piece of background work, for hosts that freeze a process once it has responded. */
  waitUntil?: (work: Promise<unknown>) => void;
}

export interface Sidecall {
  node: NodeHandler;
  /** Request in, Response out: for Next.js, Hono and the like. */
  fetch: FetchHandler;
  /** Resolves once the database can be used, or rejects saying what to do. Requests need not wait for it. */
  ready(): Promise<void>;
  /** Settles what is overdue and resumes interrupted runs. It runs each second by itself, wherever timers do. */
  sweep(): Promise<void>;
  /** Ends streams, hands runs over to the next server, and closes the database. */
  close(): Promise<void>;
}

/** Checks the agents, opens the database and resumes what was interrupted. Throws if any of that fails. */
export function createSidecall(options: SidecallOptions): Sidecall {
  const { authenticate, retentionDays, waitUntil, logger = console } = options;
  if (typeof authenticate !== "function") {
    throw new Error("createSidecall needs `authenticate`: a function from a request to { userId }, or to null.");
  }
  const agents = new Map(Object.entries(options.agents ?? {}));
  if (agents.size === 0) throw new Error("createSidecall needs at least one agent in `agents`.");
  for (const [name, agent] of agents) checkAgent(name, agent);
  if (retentionDays !== undefined && !(retentionDays > 0)) throw new Error("`retentionDays` must be more than 0.");
  const retentionMs = retentionDays && retentionDays * 86_400_000;
  const prefix = `/${options.prefix ?? ""}/`.replace(/\/+/g, "/").slice(0, -1);

  const report = createReport(logger);
  const store = openStore(options.database);
  store.ready().catch((error) => {
    if (!closing) report("The database is not ready", error);
  });
  const journal = createJournal(store, report, (sessionId, lease) => worker.start(sessionId, lease));
  const worker = createWorker({ store, journal, agents, report, retentionMs, waitUntil });
  const feeds = createFeeds(journal, store);
  const service = createSessionService({ agents, journal, store, feeds }, report);
  let closing: Promise<void> | undefined;

  async function close(): Promise<void> {
    feeds.closeAll();
    await worker.close();
    await store.close();
  }

  return {
    ...createHandlers({ service, authenticate, prefix, report, isClosed: () => closing !== undefined }),
    ready: store.ready,
    sweep: worker.sweep,
    close() {
      closing ??= close();
      return closing;
    },
  };
}
