import { randomBytes } from "node:crypto";
import { format } from "node:util";

/** Where the server says what went wrong. `console` fits, as do most logging libraries. */
export interface Logger {
  error(line: string): void;
  /** Without it, warnings go to `error`. */
  warn?(line: string): void;
}

/** Logs a fault, and gives the id by which a client's safe message can point to it. */
export type Report = (what: string, cause: unknown, sessionId?: string) => string;

export function createReport(logger: Logger): Report {
  return (what, cause, sessionId) => {
    const errorId = randomBytes(6).toString("hex");
    log(logger, "error", { error: what, cause: describe(cause), errorId, sessionId });
    return errorId;
  };
}

/** Logs each different warning once. */
export type Warn = (warning: string) => void;

const maxWarnings = 1_000;

export function createWarn(logger: Logger): Warn {
  const seen = new Set<string>();
  return (warning) => {
    if (seen.has(warning) || seen.size >= maxWarnings) return;
    seen.add(warning);
    log(logger, "warn", { warning });
  };
}

function log(logger: Logger, level: keyof Logger, fields: object): void {
  // As JSON, text from users and models cannot forge a line or steer a terminal.
  const line = JSON.stringify({ level, time: new Date(), source: "sidecall", ...fields });
  // A logger may throw or reject, and this is where every other fault ends up.
  new Promise((resolve) => resolve((logger[level] ?? logger.error).call(logger, line))).catch(() =>
    console.error(line),
  );
}

// Never the whole error: a provider's holds the prompt.
function describe(cause: unknown): string {
  const { stack, message, cause: beneath } = Object(cause) as Partial<Error>;
  // `fetch` says only "fetch failed", and keeps the reason here.
  const { code } = Object(beneath);
  return format("%s%s", code ? format("[%s] ", code) : "", stack ?? message ?? cause).slice(0, 2_000);
}
