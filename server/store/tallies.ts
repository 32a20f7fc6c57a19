import { places, type Sql, where } from "./sql.js";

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

interface TallyRange {
  firstHour: number;
  periodHours: number;
  tenantId?: string;
  agent?: string;
}

export interface TallyTable {
  /** Give them in the same order on every server, so that two servers' statements cannot deadlock. */
  addTallies(tallies: readonly Tally[]): Promise<void>;
  /** The sums for each period, counted from 0, in order of tool. */
  sumTallies(range: TallyRange): Promise<(Sum & { period: number })[]>;
}

/** Keeps a statement within the number of values that a database takes. */
const rowsInStatement = 1_000;
const columns = ["hour", "tenantId", "agent", "measure", "tool", "count", "total", "highest"] as const;

export function tallyTable(sql: Sql): TallyTable {
  return {
    async addTallies(tallies) {
      for (let start = 0; start < tallies.length; start += rowsInStatement) {
        const rows = tallies.slice(start, start + rowsInStatement);
        await sql(
          `INSERT INTO sidecall_tallies AS known VALUES ${places(rows.length, `(${places(columns.length)})`)}
           ON CONFLICT (hour, tenant_id, agent, measure, tool) DO UPDATE SET
             count = known.count + excluded.count, total = known.total + excluded.total,
             highest = CASE WHEN known.highest > excluded.highest THEN known.highest ELSE excluded.highest END`,
          rows.flatMap((row) => columns.map((column) => row[column])),
          { durable: false },
        );
      }
    },
    sumTallies({ firstHour, periodHours, tenantId, agent }) {
      const { text, values } = where(["hour >= ?", firstHour], ["tenant_id = ?", tenantId], ["agent = ?", agent]);
      return sql(
        `SELECT (hour - CAST(? AS integer)) / CAST(? AS integer) AS period, measure, tool,
           sum(count) AS count, sum(total) AS total, max(highest) AS highest
         FROM sidecall_tallies WHERE ${text} GROUP BY 1, 2, 3 ORDER BY tool`,
        [firstHour, periodHours, ...values],
      );
    },
  };
}
