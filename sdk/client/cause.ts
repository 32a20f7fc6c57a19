import * as codes from "./codes.js";
import { messageOf, retryAfterMs } from "./errors.js";

/** What is behind an error, where a UI can put that in its own words. */
export interface Cause {
  /** A browser reports an origin that the server does not allow as "unreachable". */
  kind: "unreachable" | "unauthenticated" | "rate-limited" | "reloaded";
  /** For "rate-limited": when to try again, in milliseconds since 1970. */
  retryTime?: number;
}

/** An error as the store holds it. */
export function failureOf(error: unknown): { error: string; cause: Cause | undefined } {
  return { error: messageOf(error), cause: causeOf(error) };
}

export const noFailure = { error: undefined, cause: undefined };

function causeOf(error: unknown): Cause | undefined {
  const waitMs = retryAfterMs(error);
  if (waitMs) return { kind: "rate-limited", retryTime: Date.now() + waitMs };
  // An error of the client's own has no code.
  const { code } = Object(error);
  if (code === codes.Unauthenticated) return { kind: "unauthenticated" };
  return [codes.Unknown, codes.Unavailable, codes.DeadlineExceeded].includes(code)
    ? { kind: "unreachable" }
    : undefined;
}
