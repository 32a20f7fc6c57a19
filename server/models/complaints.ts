import { providerErrorOf } from "./provider-error.js";
import { type Complaint, complaintsIn } from "./providers.js";

/** A body may go on to quote the prompt, whose words must not count. */
const wordsLength = 1_000;

/** What an error holds against the request's content, the likeliest first. */
export function complaintsOf(error: unknown): Complaint[] {
  const { status = 400 } = providerErrorOf(error, 0);
  const words = wordsOf(error);
  // A rate limit speaks of tokens too, but waiting cures it.
  if (status === 429 && !/too large/i.test(words)) return [];
  // A filter that is out of order has refused nothing.
  const found = complaintsIn(words).filter((each) => each !== "filter" || status < 500);
  return status === 413 && !found.includes("tooLong") ? ["tooLong", ...found] : found;
}

/** Packages wrap what the provider said, and some keep its code only in the body. */
function wordsOf(given: unknown, depth = 0): string {
  if (typeof given === "string") return given.slice(0, wordsLength);
  if (!given || depth > 3) return "";
  const { code, type, message, responseBody, error, cause } = given as Record<string, unknown>;
  return [code, type, message, responseBody, error, cause].map((each) => wordsOf(each, depth + 1)).join(" ");
}
