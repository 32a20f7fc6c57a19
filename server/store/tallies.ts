import { places, type Sql, where } from "./sql.js";

export const hourMs = 3_600_000;
/** In every time zone, a day begins on a quarter of an hour. */
export const quarterMs = hourMs / 4;
/** How long tallies are kept. */
export const talliedHours = 90 * 24;

export type Measure =
  | "inputTokens"
  | "cachedInputTokens"
  | "outputTokens"
  | "firstTokenMs"
  | "cost"
  | "failedRun"
  | "call"
  | "failedCall"
  | "callMs";

/** Values of one measure, added up. */
export interface Sum {
  measure: Measure;
  /** Empty for a measure that is about no tool. */
  tool: string;
  count: number;
  total: number;
  highest: number;
}

/** The sum for a quarter of an hour, over all of a tenant's sessions with one agent. */
export interface Tally extends Sum {
  /** When that quarter began. */
  time: number;
  tenantId: string;
  agent: string;
}

/** Both times are on a quarter of an hour. */
interface TallyRange {
  since: number;
  before: number;
  tenantId?: string;
  agent?: string;
}

export interface TallyTable {
  /** Give them in the same order on every server, so that two servers' statements cannot deadlock. */
  addTallies(tallies: readonly Tally[]): Promise<void>;
  sumTallies(range: TallyRange): Promise<Sum[]>;
}

/** Keeps a statement within the number of values that a database takes. */
const rowsInStatement = 1_000;
const columnCount = 8;

/**
 * A row is keyed by its hour, and its measure begins with a digit for the quarter. Format 1's rows have no digit, and so
 * sort into the last quarter without being rewritten.
 */
function placeOf(time: number): [hour: number, quarter: string] {
  return [Math.floor(time / hourMs), String((time % hourMs) / quarterMs)];
}

function rowOf({ time, tenantId, agent, measure, tool, count, total, highest }: Tally): unknown[] {
  const [hour, quarter] = placeOf(time);
  return [hour, tenantId, agent, `${quarter}${measure}`, tool, count, total, highest];
}

export function tallyTable(sql: Sql): TallyTable {
  return {
    async addTallies(tallies) {
      for (let start = 0; start < tallies.length; start += rowsInStatement) {
        const rows = tallies.slice(start, start + rowsInStatement);
        await sql(
          `INSERT INTO sidecall_tallies AS known VALUES ${places(rows.length, `(${places(columnCount)})`)}
           ON CONFLICT (hour, tenant_id, agent, measure, tool) DO UPDATE SET
             count = known.count + excluded.count, total = known.total + excluded.total,
             highest = CASE WHEN known.highest > excluded.highest THEN known.highest ELSE excluded.highest END`,
          rows.flatMap(rowOf),
          { durable: false },
        );
      }
    },
    sumTallies({ since, before, tenantId, agent }) {
      const { text, values } = where(
        ["(hour, measure) >= (?, ?)", ...placeOf(since)],
        ["(hour, measure) < (?, ?)", ...placeOf(before)],
        ["tenant_id = ?", tenantId],
        ["agent = ?", agent],
      );
      return sql(
        `SELECT ltrim(measure, '0123') AS measure, tool, sum(count) AS count, sum(total) AS total, max(highest) AS highest
         FROM sidecall_tallies WHERE ${text} GROUP BY 1, 2`,
        values,
        { bulk: true },
      );
    },
  };
}
