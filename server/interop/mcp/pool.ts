import { type AgentContext, ToolError } from "../../agents/agent.js";
import { unlessAborted } from "../../deadline.js";
import { type Connection, createConnection } from "./connection.js";
import type { Settings } from "./options.js";
import { createPlaces } from "./places.js";

export interface Pool {
  /** A working connection that nothing else is using: the conversation's last, unless it must be `fresh`. */
  take(context: AgentContext, signal: AbortSignal, fresh?: boolean): Promise<Connection>;
  /** Keeps it for its conversation's next call. */
  keep(connection: Connection): void;
  drop(connection: Connection): void;
  close(): Promise<void>;
}

const idleMs = 5 * 60_000;

export function ownerOf({ user }: AgentContext): string {
  return JSON.stringify([user.tenantId ?? "", user.userId]);
}

export function createPool(settings: Settings): Pool {
  const { name, maxConnections } = settings;
  const takePlace = createPlaces(maxConnections);
  /** Each with the function that frees its place. */
  const busy = new Map<Connection, () => void>();
  /** Oldest first, each with the timer that will close it. */
  const idle = new Map<Connection, NodeJS.Timeout>();
  const closing = new Set<Promise<unknown>>();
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

  async function take(context: AgentContext, signal: AbortSignal, fresh = false): Promise<Connection> {
    const free = await takePlace(ownerOf(context), signal).catch(() => {
      throw new ToolError(`The ${name} server has too many calls in progress, so the tool did not run.`);
    });
    if (isClosed) {
      free();
      throw new Error("the client is closed");
    }
    const waiting = [...idle.keys()];
    const known = fresh ? undefined : waiting.findLast((each) => each.context.sessionId === context.sessionId);
    if (known) remove(known);
    else if (waiting[0] && busy.size + idle.size >= maxConnections) drop(waiting[0]);
    const connection = known ?? createConnection(settings, context);
    connection.context = context;
    busy.set(connection, free);
    try {
      // A process may take seconds to end, and counts until it has.
      const isFull = busy.size + idle.size + closing.size > maxConnections;
      if (isFull && !known) await unlessAborted(Promise.all(closing), signal);
      await unlessAborted(connection.prepare(), signal);
      return connection;
    } catch (error) {
      drop(connection);
      // The server may have restarted since.
      if (known && !signal.aborted) return take(context, signal, true);
      throw error;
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
