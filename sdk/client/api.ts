import type { CallOptions, Client, Code } from "@connectrpc/connect";
import type { SessionService } from "../../gen/ts/sidecall/v1/session_service_pb.js";
import * as codes from "./codes.js";
import { sleep } from "./platform.js";

/** The generated client's interface. Everything in this folder reaches the server through it. */
export type SessionStub = Client<typeof SessionService>;

type HeaderValues = Record<string, string> | Headers;

/** Gives each request's headers. `refresh` is true when the last ones were refused. */
export type HeadersSource = (context: { refresh: boolean }) => HeaderValues | Promise<HeaderValues>;

/** A call's options. A stub that speaks HTTP makes the request with `fetch`, if that is given. */
export type StubOptions = CallOptions & { fetch?: typeof fetch };

export type Call<Result> = (stub: SessionStub, options: CallOptions) => Promise<Result>;

export interface Api {
  /** Makes a call with today's headers, and once more with fresh ones if those are refused. */
  once<Result>(call: Call<Result>, options: CallOptions): Promise<Result>;
  /** For a person who is waiting: tries a few times while the fault may pass. Commands are safe to repeat. */
  retrying<Result>(call: Call<Result>, signal?: AbortSignal): Promise<Result>;
  /** For work that nobody would try again: goes on until the server itself says no. */
  persistently<Result>(call: Call<Result>): Promise<Result>;
}

const timeoutMs = 20_000;
const maxAttempts = 6;

export function createApi(
  stub: SessionStub,
  baseUrl: string,
  headers: HeadersSource | undefined,
  disposed: AbortSignal,
): Api {
  async function once<Result>(call: Call<Result>, options: CallOptions): Promise<Result> {
    const attempt = async (refresh: boolean): Promise<Result> => {
      const current = await headers?.({ refresh });
      // By now the headers may be the next user's.
      options.signal?.throwIfAborted();
      return call(stub, { ...options, headers: current });
    };
    try {
      return await attempt(false);
    } catch (error) {
      if (!headers || codeOf(error) !== codes.Unauthenticated) throw error;
      return attempt(true);
    }
  }

  async function repeat<Result>(
    call: Call<Result>,
    signal: AbortSignal,
    givesUp: (error: unknown, failures: number) => boolean,
  ): Promise<Result> {
    for (let failures = 1; ; failures++) {
      try {
        return await once(call, { signal, timeoutMs });
      } catch (error) {
        if (signal.aborted) throw signal.reason;
        if (givesUp(error, failures)) throw explained(error, baseUrl);
        await sleep(Math.max(backoffMs(failures), retryAfterMs(error)), signal);
      }
    }
  }

  return {
    once,
    retrying: (call, signal = disposed) =>
      repeat(call, signal, (error, failures) => failures >= maxAttempts || !mayPass(error)),
    persistently: (call) => repeat(call, disposed, isRefusal),
  };
}

/** Doubles up to 10 s, with jitter so that a server's clients do not all come back at once. */
export function backoffMs(failures: number): number {
  return Math.min(125 * 2 ** failures, 10_000) * (0.5 + Math.random() / 2);
}

/** How long a rate limit asks the client to wait, or 0 if the error is no such refusal. */
export function retryAfterMs(error: unknown): number {
  if (codeOf(error) !== codes.ResourceExhausted) return 0;
  return Number((error as { metadata?: Headers }).metadata?.get("retry-after")) * 1_000 || 0;
}

/** Puts words that help in place of those from the network or a proxy, such as "HTTP 404". */
function explained(error: unknown, baseUrl: string): unknown {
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
function mayPass(error: unknown): boolean {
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
