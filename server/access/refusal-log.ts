import { ErrorReason } from "../../gen/ts/sidecall/v1/error_pb.js";
import type { Report } from "../diagnostics.js";
import { Refusal } from "../refusal.js";
import { keyTokenOf } from "./authenticate-keys.js";
import type { Authenticate } from "./identity.js";
import { isKeyToken } from "./keys.js";

/** Tells a site's owner of the refusals that a mistake in its set-up causes. */
export interface RefusalLog {
  /** Logs the error if it blames the request's key or origin. */
  ofKey(error: unknown, headers: Headers): void;
  ofOrigin(origin: string): void;
}

const windowMs = 600_000;
const linesPerWindow = 20;

const advice = new Map([
  [ErrorReason.ORIGIN_NOT_ALLOWED, "If the site is yours, make a key that lists its origin."],
  [ErrorReason.KEY_REVOKED, "Replace it with a new key."],
  [ErrorReason.KEY_UNKNOWN, "Check that it was copied whole, and was made in this server's database."],
]);

/** Any stranger can cause a refusal, so each is logged once in a window, and a window holds only a few. */
export function createRefusalLog(report: Report): RefusalLog {
  const logged = new Set<string>();
  let windowEnd = 0;

  function log(cause: string): void {
    if (Date.now() >= windowEnd) {
      logged.clear();
      windowEnd = Date.now() + windowMs;
    }
    if (logged.size >= linesPerWindow || logged.has(cause)) return;
    logged.add(cause);
    const isLast = logged.size === linesPerWindow;
    const rest = isLast ? ` No more of these are logged until ${new Date(windowEnd).toISOString()}.` : "";
    report("A request was refused", cause + rest);
  }

  return {
    ofKey(error, headers) {
      if (!(error instanceof Refusal && error.reason && advice.has(error.reason))) return;
      // Only the id is no secret. What is not shaped like a key may be anything, such as a password.
      const token = keyTokenOf(headers) ?? "";
      const key = isKeyToken(token) ? `Key ${token.split("_", 2).join("_")}` : "A malformed key";
      const origin = headers.get("Origin")?.slice(0, 100) ?? "a backend";
      log(`${key}, from ${origin}: ${error.message}. ${advice.get(error.reason)}`);
    },
    ofOrigin: (origin) =>
      log(`The origin ${origin.slice(0, 100)} is not allowed. If the site is yours, add it to \`cors.origins\`.`),
  };
}

export function withRefusalLog(authenticate: Authenticate, refusals: RefusalLog): Authenticate {
  return async (request, context) => {
    try {
      return await authenticate(request, context);
    } catch (error) {
      refusals.ofKey(error, request.headers);
      throw error;
    }
  };
}
