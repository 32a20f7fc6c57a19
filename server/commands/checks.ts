import { excess } from "../../sdk/contract/text-size.js";
import { InvalidValue } from "../refusal.js";

export function required(field: string, value: unknown): void {
  if (!value) throw new InvalidValue(`${field} is required`);
}

export function checkSize(field: string, text: string, maxBytes: number): void {
  const problem = excess(field, text, maxBytes);
  if (problem) throw new InvalidValue(problem);
}

/** For ids that clients make up. */
export function checkId(field: string, id = ""): void {
  if (!/^[ -~]{0,128}$/.test(id)) throw new InvalidValue(`${field} must be at most 128 printable ASCII characters`);
}

/** Quotes a caller's value in an error, which may travel in a header. */
export function quoted(value: string): string {
  return JSON.stringify(value.slice(0, 80));
}
