import { places, type Store } from "./store.js";

export const hourMs = 3_600_000;
/** How long tallies are kept. */
export const talliedHours = 90 * 24;

export type Measure = "inputTokens" | "outputTokens" | "failedRun" | "failedCall" | "callMs";

/** Values of one measure, added up. */
export interface Sum {
  measure: Measure;
  /** Empty for a measure that is about no tool. */
  tool: string;
  count: number;
  total: number;
  highest: number;
}

/** One hour's sum, over all of a tenant's sessions with one agent. */
export interface Tally extends Sum {
  /** Counted from the Unix epoch. */
  hour: number;
  tenantId: string;
  agent: string;
}

/** Keeps a statement within the number of values that a database takes. */
const rowsInStatement = 1_000;

/** Give them in the same order on every server, so that two servers' statements cannot deadlock. */
export async function addTallies(store: Store, tallies: readonly Tally[]): Promise<void> {
  for (let start = 0; start < tallies.length; start += rowsInStatement) {
    const rows = tallies.slice(start, start + rowsInStatement);
    await store.query(
      `INSERT INTO sidecall_tallies AS known VALUES ${places(rows.length, `(${places(8)})`)}
       ON CONFLICT (hour, tenant_id, agent, measure, tool) DO UPDATE SET
         count = known.count + excluded.count, total = known.total + excluded.total,
         highest = CASE WHEN known.highest > excluded.highest THEN known.highest ELSE excluded.highest END`,
      rows.flatMap((row) => [
        row.hour,
        row.tenantId,
        row.agent,
        row.measure,
        row.tool,
        row.count,
        row.total,
        row.highest,
      ]),
      { durable: false },
    );
  }
}

export interface TallyRange {
  firstHour: number;
  periodHours: number;
  tenantId?: string;
  agent?: string;
}

/** The sums for each period, counted from 0, in order of tool. */
export function sumTallies(store: Store, range: TallyRange): Promise<(Sum & { period: number })[]> {
  const { firstHour, periodHours, tenantId, agent } = range;
  const filters = Object.entries({ tenant_id: tenantId, agent }).filter(([, value]) => value !== undefined);
  return store.query(
    `SELECT (hour - CAST(? AS integer)) / CAST(? AS integer) AS period, measure, tool,
       sum(count) AS count, sum(total) AS total, max(highest) AS highest
     FROM sidecall_tallies WHERE hour >= ? ${filters.map(([column]) => `AND ${column} = ?`).join(" ")}
     GROUP BY 1, 2, 3 ORDER BY tool`,
    [firstHour, periodHours, firstHour, ...filters.map(([, value]) => value)],
  );
}
