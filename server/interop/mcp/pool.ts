import { type AgentContext, ToolFault } from "../../agents/agent.js";
import { systemClock } from "../../clock.js";
import { Deadline, unlessAborted } from "../../deadline.js";
import { fullIdOf } from "../../full-id.js";
import { type Connection, createConnection } from "./connection.js";
import type { Settings } from "./options.js";
import { createPlaces } from "./places.js";

interface TakeOptions {
  /** How long to wait for a turn. Connecting then has its own time, so that no late turn is spent in vain. */
  waitMs: number;
  signal?: AbortSignal;
  /** A new connection, which is never given to a call afterwards. */
  fresh?: boolean;
}

export interface Pool {
  /** A working connection that nothing else is using: the conversation's last, unless it must be `fresh`. */
  take(context: AgentContext, options: TakeOptions): Promise<Connection>;
  /** Keeps it for its conversation's next call. */
  keep(connection: Connection): void;
  drop(connection: Connection): void;
  close(): Promise<void>;
}

const idleMs = 5 * 60_000;
/** Processes that start together share the CPU, so that too many would all be late. */
const maxStartingProcesses = 8;

export function createPool(
  settings: Settings,
  onToolsChanged?: (context: AgentContext, inOwnSession: boolean) => void,
): Pool {
  const { name, url, maxConnections, connectTimeoutMs } = settings;
  const takePlace = createPlaces(maxConnections);
  const takeStart = createPlaces(url ? Infinity : maxStartingProcesses);
  /** Each with the function that frees its place, once it has been handed out. */
  const busy = new Map<Connection, (() => void) | undefined>();
  /** Oldest first, each with the timer that will close it. */
  const idle = new Map<Connection, NodeJS.Timeout>();
  const closing = new Set<Promise<unknown>>();
  const freshOnes = new WeakSet<Connection>();
  let isClosed = false;

  function remove(connection: Connection): void {
    clearTimeout(idle.get(connection));
    idle.delete(connection);
    busy.get(connection)?.();
    busy.delete(connection);
  }

  function drop(connection: Connection): void {
    remove(connection);
    const closed: Promise<unknown> = connection.close().finally(() => closing.delete(closed));
    closing.add(closed);
  }

  async function prepare(connection: Connection, signal: AbortSignal, after?: Promise<unknown>): Promise<Connection> {
    const deadline = new Deadline(
      systemClock,
      signal,
      connectTimeoutMs,
      () => new Error("no answer in connectTimeoutMs"),
    );
    busy.set(connection, undefined);
    try {
      if (after) await unlessAborted(after, deadline.signal);
      await unlessAborted(connection.prepare(), deadline.signal);
      return connection;
    } catch (error) {
      drop(connection);
      throw error;
    } finally {
      deadline.clear();
    }
  }

  async function reuse(context: AgentContext, signal: AbortSignal): Promise<Connection | undefined> {
    const known = [...idle.keys()].findLast(
      (each) => each.context.sessionId === context.sessionId && !freshOnes.has(each),
    );
    if (!known) return undefined;
    remove(known);
    known.context = context;
    // The server may have restarted since.
    return prepare(known, signal).catch(() => undefined);
  }

  async function open(context: AgentContext, signal: AbortSignal, fresh = false): Promise<Connection> {
    if (isClosed) throw new Error("the client is closed");
    // A connection that only listens for changes holds nothing that a conversation could miss.
    const oldest = [...idle.keys()].find((each) => freshOnes.has(each)) ?? idle.keys().next().value;
    if (oldest && busy.size + idle.size >= maxConnections) drop(oldest);
    // A process may take seconds to end, and counts until it has.
    const isFull = busy.size + idle.size + closing.size >= maxConnections;
    const connection = createConnection(settings, context);
    if (fresh) freshOnes.add(connection);
    connection.onToolsChanged = () => onToolsChanged?.(connection.context, !fresh);
    return prepare(connection, signal, isFull ? Promise.all(closing) : undefined);
  }

  async function take(context: AgentContext, options: TakeOptions): Promise<Connection> {
    const { waitMs, signal = new AbortController().signal, fresh } = options;
    const owner = fullIdOf(context.user);
    const tooMany = () => new ToolFault(`The ${name} server has too many calls in progress, so the tool did not run.`);
    const turn = new Deadline(systemClock, signal, waitMs, tooMany);
    let free: (() => void) | undefined;
    try {
      free = await takePlace(owner, turn.signal);
      let connection = fresh ? undefined : await turn.pauseFor(reuse(context, signal));
      if (!connection) {
        const started = await takeStart(owner, turn.signal);
        connection = await open(context, signal, fresh).finally(started);
      }
      busy.set(connection, free);
      return connection;
    } catch (error) {
      free?.();
      throw error;
    } finally {
      turn.clear();
    }
  }

  return {
    take,
    drop,
    keep(connection) {
      connection.ask = undefined;
      remove(connection);
      if (!isClosed) idle.set(connection, setTimeout(drop, idleMs, connection).unref());
    },
    async close() {
      isClosed = true;
      for (const connection of [...busy.keys(), ...idle.keys()]) drop(connection);
      await Promise.all(closing);
    },
  };
}
