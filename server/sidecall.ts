import type { User } from "../sdk/contract/tool.js";
import { createAddressOf } from "./access/address.js";
import type { Guard } from "./access/guards.js";
import { type Authenticate, checkedUser, type Principal } from "./access/identity.js";
import type { Keys } from "./access/keys.js";
import { checkLimits, type Limits } from "./access/limiter.js";
import { createRefusalLog, withRefusalLog } from "./access/refusal-log.js";
import { createActivity } from "./admin/activity.js";
import { consoleRoutes } from "./admin/console-routes.js";
import type { ConsumeOptions, EventConsumer, EventHandler } from "./admin/consumer.js";
import { checkPrices, type Prices } from "./admin/prices.js";
import { adminRoutes } from "./admin/routes.js";
import type { UserExport } from "./admin/users.js";
import type { Agent } from "./agents/agent.js";
import { checkSubagents } from "./agents/agent-tool.js";
import { shortSchemaNotes } from "./agents/short-schema.js";
import { checkAgent } from "./agents/toolbox.js";
import { atMost, type Clock, systemClock } from "./clock.js";
import { createLocalClient, type SessionClient } from "./commands/local-client.js";
import { createCore } from "./core.js";
import { createReport, createWarn, type Logger } from "./diagnostics.js";
import { grpcRoutes } from "./grpc/routes.js";
import { embedRoutes } from "./http/assets.js";
import { type CorsOptions, checkCors, createCors } from "./http/cors.js";
import type { Adapter } from "./http/endpoint.js";
import { createHandlers, type FetchHandler, type NodeHandler } from "./http/http.js";
import { sessionRoutes } from "./http/session-routes.js";
import type { OnEvent } from "./runtime/announce.js";
import type { Telemetry } from "./runtime/observer.js";
import { type Database, openStore } from "./store/open.js";

export interface SidecallOptions {
  /** By name. A client may leave the name out if there is only one. */
  agents: Record<string, Agent>;
  /** Says who sent each request. That user owns the sessions that they start, and nobody else can reach them. */
  authenticate: Authenticate;
  /** The path that the service is under, such as "/assistant". Defaults to the root. */
  prefix?: string;
  /**
   * A SQLite file, ":memory:" in tests, a postgres:// URL, which needs the `pg` package, or the app's own `pg.Pool`.
   * Defaults to "sidecall.db" in the working directory.
   */
  database?: Database;
  /** Deletes each session once it has been idle for this many days. By default, none is ever deleted. */
  retentionDays?: number;
  /** How long the durable feed keeps each event, read or not. Defaults to 7. */
  eventRetentionDays?: number;
  /** Other origins whose pages may call. By default none, but for those that a publishable key names. */
  cors?: CorsOptions;
  /** Changes some of the limits on rates and tokens, all of which are on by default. */
  limits?: Limits;
  /** The addresses or CIDR ranges of proxies whose X-Forwarded-For is true, besides loopback and private ones. */
  trustedProxies?: readonly string[];
  /** Each sees everything on its way to the model, in this order, and may rewrite or block it. */
  guards?: readonly Guard[];
  /** Hears at once what this server has committed. A crash loses events, so bill from `consumeEvents`. */
  onEvent?: OnEvent;
  /** False leaves "/console" under the prefix to the app. The admin services stay. */
  console?: boolean;
  /** What your models cost, so that the console can show what was spent. */
  prices?: Prices;
  /** Traces and metrics: `openTelemetry()` from "sidecall/otel". Without it, none are made. */
  telemetry?: Telemetry;
  /** Other protocols to speak, such as AG-UI. */
  adapters?: readonly Adapter[];
  /** Defaults to `console`. */
  logger?: Logger;
  /** For tests that need to hold or skip the server's time. Defaults to the machine's. */
  clock?: Clock;
  /** Gets each piece of background work, for hosts that freeze a process once it has responded. */
  waitUntil?: (work: Promise<unknown>) => void;
}

export interface Sidecall {
  node: NodeHandler;
  /** Request in, Response out: for Next.js, Hono and the like. */
  fetch: FetchHandler;
  /** The service in this process, as the app's backend acting for one user. */
  as(user: Principal): SessionClient;
  keys: Keys;
  /** Any user's session as lines of ProtoJSON, for a replay. Sensitive tools' payloads are masked by default. */
  exportSession(sessionId: string, options?: { unmasked?: boolean }): Promise<string>;
  /** All of a user's conversations, as text for them to read, and their files. Masked as `exportSession` is. */
  exportUser(user: User, options?: { unmasked?: boolean }): Promise<UserExport>;
  /** Deletes all of a user's sessions and uploads, and says how many sessions there were. */
  deleteUser(user: User): Promise<{ sessionCount: number }>;
  /**
   * Hands every server's events to `handler`, at least once, and in order for each session. The name's place in the
   * feed is stored, so it goes on after a restart, and servers that use the same name share the work.
   */
  consumeEvents(name: string, handler: EventHandler, options?: ConsumeOptions): EventConsumer;
  /** Resolves once the database can be used, or rejects saying what to do, as on a full disk. Requests need not wait for it. */
  ready(): Promise<void>;
  /** Settles what is overdue and resumes interrupted runs. It runs each second by itself, wherever timers do. */
  sweep(): Promise<void>;
  /** Ends streams, hands runs over to the next server, and closes the database. */
  close(): Promise<void>;
}

const closeMs = 8_000;

/**
 * Checks the agents, opens the database and resumes what was interrupted. Throws if any of that fails.
 *
 * @example
 * const sidecall = createSidecall({ agents: { shop: agent }, authenticate: fromCookie, prefix: "/assistant" });
 * const response = await sidecall.fetch(request);
 */
export function createSidecall(options: SidecallOptions): Sidecall {
  const { authenticate, guards = [], adapters = [], logger = console, clock = systemClock } = options;
  if (typeof authenticate !== "function") {
    throw new Error("createSidecall needs `authenticate`: a function from a request to { userId }, or to null.");
  }
  const agents = new Map(Object.entries(options.agents ?? {}));
  if (agents.size === 0) throw new Error("createSidecall needs at least one agent in `agents`.");
  const warn = createWarn(logger);
  for (const [name, agent] of agents) shortSchemaNotes(checkAgent(name, agent)).forEach(warn);
  checkSubagents(agents);
  const retentionMs = msFromDays("retentionDays", options.retentionDays);
  const eventRetentionMs = msFromDays("eventRetentionDays", options.eventRetentionDays);
  const prefix = `/${options.prefix ?? ""}/`.replace(/\/+/g, "/").slice(0, -1);
  if (!Array.isArray(guards) || guards.some((guard) => typeof guard !== "function")) {
    throw new Error("`guards` must be a list of functions.");
  }
  if (options.telemetry !== undefined && typeof options.telemetry !== "function") {
    throw new Error('`telemetry` must be openTelemetry() from "sidecall/otel".');
  }
  checkLimits(options.limits ?? {});
  checkCors(options.cors);
  checkPrices(options.prices);
  const addressOf = createAddressOf(options.trustedProxies);
  const endpoints = Object.assign(
    {},
    ...adapters.map((adapter) =>
      adapter({ agents: [...agents.keys()], statesOf: (name) => agents.get(name)?.state ?? [] }),
    ),
  );

  const observer = options.telemetry?.();
  const report = createReport(logger);
  const store = openStore(options.database);
  store.ready().catch((error) => {
    if (!closing) report("The database is not ready", error);
  });
  const activity = createActivity(store, report, clock, options);
  const core = createCore({
    ...options,
    agents,
    store,
    report,
    warn,
    retentionMs,
    eventRetentionMs,
    activity,
    observer,
  });
  const { create, list, revoke, find: findKey } = core.keys;
  const refusals = createRefusalLog(report);
  const cors = createCors(options.cors, core.keys, refusals);
  const routes = new Map([
    ...sessionRoutes(core, endpoints, withRefusalLog(authenticate, refusals), { findKey }),
    ...adminRoutes(core.runtime, core.keys, activity),
    ...(options.console === false ? [] : consoleRoutes()),
    ...embedRoutes(),
  ]);
  let closing: Promise<void> | undefined;
  const isClosed = (): boolean => closing !== undefined;
  const fallbacks = grpcRoutes(routes.values(), { ready: store.ready, isClosed, clock });

  return {
    ...createHandlers({ clock, routes, fallbacks, prefix, cors, addressOf, report, isClosed }),
    as: (user) => createLocalClient(core.service, { ...checkedUser(user), trusted: true }),
    keys: { create, list, revoke },
    exportSession: async (sessionId, how) => (await import("./replay/export.js")).exportText(store, sessionId, how),
    exportUser: async (user, how) => (await import("./admin/users.js")).exportUser(core.runtime, user, how),
    async deleteUser(user) {
      const { sessionCount } = await (await import("./admin/users.js")).deleteUser(core.runtime, user);
      return { sessionCount };
    },
    consumeEvents: core.consumeEvents,
    ready: store.ready,
    sweep: core.sweep,
    close() {
      // A database that is out of reach must not hold up a shutdown. What was not handed over resumes as after a crash.
      closing ??= atMost(clock, closeMs, core.close().then(activity.close)).then(store.close);
      return closing;
    },
  };
}

function msFromDays(option: string, days: number | undefined): number | undefined {
  if (days !== undefined && !(days > 0)) throw new Error(`\`${option}\` must be more than 0.`);
  return days && days * 86_400_000;
}
