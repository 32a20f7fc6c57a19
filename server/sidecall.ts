import type { Authenticate } from "./access/identity.js";
import type { Agent } from "./agents/agent.js";
import { checkAgent } from "./agents/toolbox.js";
import { createReport, type Logger } from "./diagnostics.js";
import { createHandlers, type FetchHandler, type NodeHandler } from "./rpc/http.js";
import { createSessionService } from "./rpc/service.js";
import { createFeeds } from "./runtime/feed.js";
import { createJournal } from "./runtime/journal.js";
import { createWorker } from "./runtime/worker.js";
import { createSqliteStore } from "./store/sqlite.js";

export interface SidecallOptions {
  /** By name. A client may leave the name out if there is only one. */
  agents: Record<string, Agent>;
  /** Says who sent each request. That user owns the sessions that they start, and nobody else can reach them. */
  authenticate: Authenticate;
  /** The path that the service is under, such as "/assistant". Defaults to the root. */
  prefix?: string;
  /** A SQLite file, or ":memory:" in tests. Defaults to "sidecall.db" in the working directory. */
  database?: string;
  /** Defaults to `console`. */
  logger?: Logger;
  /** Gets each piece of background work, for hosts that freeze a process once it has responded. */
  waitUntil?: (work: Promise<unknown>) => void;
}

export interface Sidecall {
  node: NodeHandler;
  /** Request in, Response out: for Next.js, Hono and the like. */
  fetch: FetchHandler;
  /** Settles what is overdue and resumes interrupted runs. It runs each second by itself, wherever timers do. */
  sweep(): Promise<void>;
  /** Ends streams, hands runs over to the next server, and closes the database. */
  close(): Promise<void>;
}

/** Each of these marks a host whose disk does not last. */
const serverlessMarks = ["VERCEL", "NETLIFY", "AWS_LAMBDA_FUNCTION_NAME", "K_SERVICE"];

/** Checks the agents, opens the database and resumes what was interrupted. Throws if any of that fails. */
export function createSidecall(options: SidecallOptions): Sidecall {
  const { authenticate, waitUntil, logger = console } = options;
  if (typeof authenticate !== "function") {
    throw new Error("createSidecall needs `authenticate`: a function from a request to { userId }, or to null.");
  }
  const agents = new Map(Object.entries(options.agents ?? {}));
  if (agents.size === 0) throw new Error("createSidecall needs at least one agent in `agents`.");
  for (const [name, agent] of agents) checkAgent(name, agent);
  const prefix = `/${options.prefix ?? ""}/`.replace(/\/+/g, "/").slice(0, -1);

  const report = createReport(logger);
  const store = createSqliteStore(databasePath(options.database));
  const journal = createJournal(store, report, (sessionId, lease) => worker.start(sessionId, lease));
  const worker = createWorker({ store, journal, agents, report, waitUntil });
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
    sweep: worker.sweep,
    close() {
      closing ??= close();
      return closing;
    },
  };
}

function databasePath(database: string | undefined): string {
  if (database === "" || (database && /^[a-z][a-z0-9+]+:\/\//i.test(database))) {
    throw new Error("`database` must be the path of a SQLite file. It cannot be empty or a URL.");
  }
  const mark = serverlessMarks.find((name) => process.env[name]);
  if (!database && mark) {
    throw new Error(`${mark} is set, so a file here would not last. Set \`database\` to a path on a disk that does.`);
  }
  return database ?? "sidecall.db";
}
