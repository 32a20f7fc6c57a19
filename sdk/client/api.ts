import type { CallOptions, Client } from "@connectrpc/connect";
import type { SessionService } from "../../gen/ts/sidecall/v1/session_service_pb.js";
import * as codes from "./codes.js";
import { codeOf, explained, isRefusal, mayPass, messageOf, retryAfterMs } from "./errors.js";
import type { Lifetime } from "./lifetime.js";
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
  lifetime: Lifetime,
): Api {
  /** The app's code may never answer, and what it throws may have a `code` that is not the server's. */
  async function ask(refresh: boolean, signal?: AbortSignal): Promise<HeaderValues | undefined> {
    const answer = (async () => headers?.({ refresh }))();
    await sleep(timeoutMs, signal, answer);
    // By now the headers may be the next user's.
    signal?.throwIfAborted();
    return Promise.race([answer, Promise.reject("the headers timed out")]).catch((cause) => {
      throw codeOf(cause) === codes.Unauthenticated ? cause : new Error(messageOf(cause), { cause });
    });
  }

  async function once<Result>(call: Call<Result>, options: CallOptions): Promise<Result> {
    const attempt = async (refresh: boolean): Promise<Result> =>
      call(stub, { ...options, headers: await ask(refresh, options.signal) });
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
        signal.throwIfAborted();
        return await once(call, { signal, timeoutMs });
      } catch (error) {
        if (signal.aborted) throw signal.reason;
        if (givesUp(error, failures)) throw explained(error, baseUrl);
        await sleep(Math.max(backoffMs(failures), retryAfterMs(error)), signal);
      }
    }
  }

  const retrying: Api["retrying"] = (call, signal) =>
    signal
      ? repeat(call, signal, (error, failures) => failures >= maxAttempts || !mayPass(error))
      : lifetime.run((signal) => retrying(call, signal));

  return { once, retrying, persistently: (call) => lifetime.run((signal) => repeat(call, signal, isRefusal)) };
}

/** Doubles up to 10 s, with jitter so that a server's clients do not all come back at once. */
export function backoffMs(failures: number): number {
  return Math.min(125 * 2 ** failures, 10_000) * (0.5 + Math.random() / 2);
}
