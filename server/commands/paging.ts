import { InvalidValue } from "../refusal.js";
import { defaultPageSize } from "../runtime/reads.js";

const maxPageSize = 200;

export function pageSizeOf(asked: number): number {
  return Math.min(asked || defaultPageSize, maxPageSize);
}

/** The groups of `shape` in a token, or undefined for the first page. */
export function readPageToken(token: string, shape: RegExp): string[] | undefined {
  const match = shape.exec(token);
  if (token && !match) throw new InvalidValue("page_token did not come from this server");
  return match?.slice(1);
}
