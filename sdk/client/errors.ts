import type { Code } from "@connectrpc/connect";
import * as codes from "./codes.js";

/** How long a rate limit asks the client to wait, or 0 if the error is no such refusal. */
export function retryAfterMs(error: unknown): number {
  if (codeOf(error) !== codes.ResourceExhausted) return 0;
  return Number((error as { metadata?: Headers }).metadata?.get("retry-after")) * 1_000 || 0;
}

/** Puts words that help in place of those from the network or a proxy, such as "HTTP 404". */
export function explained(error: unknown, baseUrl: string): unknown {
  const code = codeOf(error);
  if (!(error instanceof Error) || (code !== codes.Unknown && code !== codes.Unimplemented)) return error;
  const where = `${baseUrl || "/"} (${messageOf(error)})`;
  const message =
    code === codes.Unknown
      ? `Cannot reach the assistant at ${where}.`
      : `There is no assistant at ${where}. Check basePrefix, the server's prefix and your proxy.`;
  return Object.assign(new Error(message, { cause: error }), { code });
}

export function isMissingSession(error: unknown): boolean {
  return codeOf(error) === codes.NotFound;
}

export function isAlreadySettled(error: unknown): boolean {
  return codeOf(error) === codes.AlreadyExists;
}

/** Whether the server has said no for good. A proxy's 403 or 404 has another code, and may end with the deploy. */
export function isFinal(error: unknown): boolean {
  return [codes.InvalidArgument, codes.NotFound, codes.AlreadyExists, codes.FailedPrecondition].includes(codeOf(error));
}

/** Whether to stop asking, at least until the user has signed in again. */
export function isRefusal(error: unknown): boolean {
  return isFinal(error) || codeOf(error) === codes.Unauthenticated;
}

/** Whether the same request might succeed in a moment. A cut connection has the code Unknown. */
export function mayPass(error: unknown): boolean {
  const passing = [
    codes.Unknown,
    codes.Unavailable,
    codes.DeadlineExceeded,
    codes.Aborted,
    codes.Canceled,
    codes.Internal,
  ];
  return passing.includes(codeOf(error));
}

// Errors are read by shape: importing ConnectError would pull the protobuf runtime into every bundle.
export function codeOf(error: unknown): Code {
  const code = (error as { code?: unknown } | null)?.code;
  return typeof code === "number" ? code : codes.Unknown;
}

/** Words for anything that was thrown. */
export function messageOf(error: unknown): string {
  const { rawMessage, message } = Object(error) as { rawMessage?: unknown; message?: unknown };
  const words = rawMessage || message || error;
  // Not every object can be made a string, and those that can mostly give "[object Object]".
  return Object(words) === words ? "An error with no message was thrown." : String(words);
}
