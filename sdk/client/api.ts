import { type CallOptions, type Client, Code } from "@connectrpc/connect";
import type { SessionService } from "../../gen/ts/sidecall/v1/session_service_pb.js";
import { sleep } from "./platform.js";

/** The generated client's interface. Everything in this folder reaches the server through it. */
export type SessionStub = Client<typeof SessionService>;

type HeaderValues = Record<string, string> | Headers;

/** Gives each request's headers. `refresh` is true when the last ones were refused. */
export type HeadersSource = (context: { refresh: boolean }) => HeaderValues | Promise<HeaderValues>;

export type Call<Result> = (stub: SessionStub, options: CallOptions) => Promise<Result>;

export interface Api {
  /** Makes a call with today's headers, and once more with fresh ones if those are refused. */
  once<Result>(call: Call<Result>, signal?: AbortSignal): Promise<Result>;
  /** Also repeats it while the fault may pass. Safe because every command carries a request id. */
  retrying<Result>(call: Call<Result>, attempts?: number): Promise<Result>;
}

const commandTimeoutMs = 20_000;

export function createApi(stub: SessionStub, headers: HeadersSource | undefined, disposed: AbortSignal): Api {
  async function once<Result>(call: Call<Result>, signal?: AbortSignal): Promise<Result> {
    const attempt = async (refresh: boolean): Promise<Result> =>
      call(stub, { headers: await headers?.({ refresh }), signal, timeoutMs: signal ? undefined : commandTimeoutMs });
    try {
      return await attempt(false);
    } catch (error) {
      if (!headers || codeOf(error) !== Code.Unauthenticated) throw error;
      return attempt(true);
    }
  }

  async function retrying<Result>(call: Call<Result>, attempts = 6): Promise<Result> {
    for (let failures = 1; ; failures++) {
      try {
        return await once(call);
      } catch (error) {
        if (failures >= attempts || !mayPass(error)) throw error;
        await sleep(backoffMs(failures), disposed);
        if (disposed.aborted) throw error;
      }
    }
  }

  return { once, retrying };
}

/** Doubles up to 10 s, with jitter so that a server's clients do not all come back at once. */
export function backoffMs(failures: number): number {
  return Math.min(125 * 2 ** failures, 10_000) * (0.5 + Math.random() / 2);
}

/** Whether the same request might succeed later. A cut connection has the code Unknown. */
export function mayPass(error: unknown): boolean {
  const passing = [Code.Unknown, Code.Unavailable, Code.DeadlineExceeded, Code.Aborted, Code.Canceled, Code.Internal];
  return passing.includes(codeOf(error));
}

// Errors are read by shape: importing ConnectError would pull the protobuf runtime into every bundle.
export function codeOf(error: unknown): Code {
  const code = (error as { code?: unknown } | null)?.code;
  return typeof code === "number" ? code : Code.Unknown;
}

/** Words for anything that was thrown. */
export function messageOf(error: unknown): string {
  const { rawMessage, message } = Object(error) as { rawMessage?: unknown; message?: unknown };
  const words = rawMessage || message || error;
  // Not every object can be made a string, and those that can mostly give "[object Object]".
  return Object(words) === words ? "An error with no message was thrown." : String(words);
}
