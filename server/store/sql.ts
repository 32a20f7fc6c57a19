/**
 * Runs one statement in SQL that both databases read alike, with "?" for each value. After an outage it may have run
 * twice. One that is not `durable` may be undone by a power cut. Nothing outside this folder is given one.
 */
export type Sql = <Row>(text: string, values: unknown[], options?: { durable: boolean }) => Promise<Row[]>;

/** The places for so many values in a statement. */
export function places(count: number, place = "?"): string {
  return Array(count).fill(place).join();
}

/** Joins the conditions whose first value is given. */
export function where(...conditions: [text: string, ...values: unknown[]][]): { text: string; values: unknown[] } {
  const given = conditions.filter(([, first]) => first !== undefined);
  return {
    text: given.map(([text]) => text).join(" AND ") || "true",
    values: given.flatMap(([, ...values]) => values),
  };
}
