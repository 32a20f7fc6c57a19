import type { Sql } from "./sql.js";

/** How far a named consumer of events has come. */
export interface Progress {
  /** It is done with all events up to here. */
  position: number;
  /** How often it has begun the event at the very next position. */
  attempts: number;
  /** The server that is at work on it. Empty if none is. */
  holder: string;
  /** No other server may claim it before this: the end of the holder's lease, or of the pause after a failure. */
  busyUntil: number;
}

export interface ConsumerTable {
  findConsumer(name: string): Promise<Progress | undefined>;
  /** Gives its progress, or undefined if it is busy. A new consumer starts from `claim.position`. */
  claimConsumer(name: string, claim: Omit<Progress, "attempts">, now: number): Promise<Progress | undefined>;
  /** Says whether `holder` still had it. If not, nothing is changed. */
  updateConsumer(name: string, holder: string, changes: Partial<Progress>): Promise<boolean>;
  setEventAside(name: string, position: number): Promise<void>;
  eventsSetAside(name: string): Promise<number[]>;
  clearEventAside(name: string, position: number): Promise<void>;
}

const columns = `position, attempts, holder, busy_until AS "busyUntil"`;
/** If a power cut undoes some progress, events are only delivered again. */
const lightly = { durable: false };

export function consumerTable(sql: Sql): ConsumerTable {
  const first = ([row]: Progress[]): Progress | undefined => row && { ...row, position: Number(row.position) };
  return {
    findConsumer: (name) =>
      sql<Progress>(`SELECT ${columns} FROM sidecall_consumers WHERE name = ?`, [name]).then(first),
    claimConsumer: (name, { position, holder, busyUntil }, now) =>
      sql<Progress>(
        `INSERT INTO sidecall_consumers AS known VALUES (?, ?, 0, ?, ?) ON CONFLICT (name)
         DO UPDATE SET holder = excluded.holder, busy_until = excluded.busy_until WHERE known.busy_until <= ?
         RETURNING ${columns}`,
        [name, position, holder, busyUntil, now],
        lightly,
      ).then(first),
    async updateConsumer(name, holder, changes) {
      const given = [changes.position, changes.attempts, changes.holder, changes.busyUntil].map((each) => each ?? null);
      const changed = await sql(
        `UPDATE sidecall_consumers SET position = coalesce(?, position), attempts = coalesce(?, attempts),
           holder = coalesce(?, holder), busy_until = coalesce(?, busy_until)
         WHERE name = ? AND holder = ? RETURNING name`,
        [...given, name, holder],
        lightly,
      );
      return changed.length > 0;
    },
    async setEventAside(name, position) {
      await sql("INSERT INTO sidecall_set_aside VALUES (?, ?) ON CONFLICT DO NOTHING", [name, position]);
    },
    async eventsSetAside(name) {
      const text = "SELECT position FROM sidecall_set_aside WHERE consumer = ? ORDER BY position";
      return (await sql<{ position: number }>(text, [name])).map(({ position }) => Number(position));
    },
    async clearEventAside(name, position) {
      await sql("DELETE FROM sidecall_set_aside WHERE consumer = ? AND position = ?", [name, position]);
    },
  };
}
