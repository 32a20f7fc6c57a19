import { sliceBytes, sliceRows } from "../pace.js";

export interface SqlOptions {
  /** False if a power cut may undo it. */
  durable?: boolean;
  /** It is one slice of bulk work, and gives way to requests. */
  bulk?: boolean;
  /** It frees space, and so may use the room that is kept for that on a full disk. It may throw Postponed. */
  frees?: boolean;
}

/**
 * Runs one statement in SQL that both databases read alike, with "?" for each value. After an outage it may have run
 * twice. Nothing outside this folder is given one.
 */
export type Sql = <Row>(text: string, values: unknown[], options?: SqlOptions) => Promise<Row[]>;

/** For work that the next sweep would do again. */
export const removal: SqlOptions = { durable: false, bulk: true, frees: true };

/** Another process is reading, so what is removed now would only pile up in SQLite's write-ahead file. */
export class Postponed extends Error {}

/** Says whether the work was done. */
export function unlessPostponed(work: Promise<unknown>): Promise<boolean> {
  return work.then(
    () => true,
    (error) => {
      if (error instanceof Postponed) return false;
      throw error;
    },
  );
}

interface Rows {
  table: string;
  /** The columns of its primary key. */
  key: string;
  /** What a row's size is read from, unless all are small. */
  blob?: string;
  /** How many times longer than usual each of its bytes takes to remove. */
  weight?: number;
}

/** Deletes the rows that match, a slice at a time. Other servers may be deleting them too. */
export async function removeRows(
  sql: Sql,
  { table, key, blob, weight = 1 }: Rows,
  condition: string,
  values: unknown[],
) {
  const rows = `sidecall_${table} WHERE ${condition}`;
  while ((await sql(`SELECT 1 FROM ${rows} LIMIT 1`, values, { bulk: true })).length > 0) {
    await sql(
      `DELETE FROM sidecall_${table} WHERE (${key}) IN (
         SELECT ${key} FROM (
           SELECT ${key}, sum(size) OVER (ROWS UNBOUNDED PRECEDING) - size AS bytes_before
           FROM (SELECT ${key}, ${blob ? `length(${blob}) * ${weight}` : 0} AS size FROM ${rows} LIMIT ${sliceRows}) AS candidates
         ) AS summed WHERE bytes_before < ${sliceBytes})`,
      values,
      removal,
    );
  }
}

/** The places for so many values in a statement. */
export function places(count: number, place = "?"): string {
  return Array(count).fill(place).join();
}

export type Condition = [text: string, ...values: unknown[]];

/** Joins the conditions whose first value is given. */
export function where(...conditions: Condition[]): { text: string; values: unknown[] } {
  const given = conditions.filter(([, first]) => first !== undefined);
  return {
    text: given.map(([text]) => text).join(" AND ") || "true",
    values: given.flatMap(([, ...values]) => values),
  };
}
