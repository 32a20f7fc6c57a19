import { type CallOptions, type Client, Code } from "@connectrpc/connect";
import type { SessionService } from "../../gen/ts/sidecall/v1/session_service_pb.js";
import { ChatError, type Detail, errorFromCall, hasReason, mayPass, messageOf } from "./errors.js";
import { sleep } from "./platform.js";

/** The generated client's interface. */
export type SessionStub = Client<typeof SessionService>;

/** A way to reach the server: the generated client, or the light stub. */
export interface Link {
  /** A stub that speaks HTTP makes its requests with `send`, if that is given. */
  stub(send?: typeof fetch): SessionStub;
  /** The typed detail of an error that the stub threw. */
  detailOf(error: unknown): Detail | undefined;
  /** Whether it may add credentials of its own, as a transport's interceptor can. */
  addsHeaders?: boolean;
}

export type Method = Exclude<keyof SessionStub, "subscribe">;
export type RequestOf<Name extends Method> = Omit<Parameters<SessionStub[Name]>[0], "$typeName" | "$unknown">;
type ResponseOf<Name extends Method> = Awaited<ReturnType<SessionStub[Name]>>;

type HeaderValues = Record<string, string> | Headers;

/** Gives each request's headers. `refresh` is true when the last ones were refused. */
export type HeadersSource = (context: { refresh: boolean }) => HeaderValues | Promise<HeaderValues>;

export interface RequestOptions extends Pick<CallOptions, "signal" | "timeoutMs"> {
  fetch?: typeof fetch;
  /** In place of the client's own. */
  headers?: HeadersSource;
  /** A refusal after this time stands, since fresh credentials may by then be the next user's. */
  refreshUntil?: number;
}

export interface ApiOptions {
  baseUrl: string;
  headers: HeadersSource | undefined;
  /** The tag that each request carries, unless it has its own. */
  userTag(): string | undefined;
  onUserChanged(): void;
}

export type Api = ReturnType<typeof createApi>;

const timeoutMs = 20_000;
/** How many tries a person waits for. */
export const briefTries = 6;

/** Everything in this folder reaches the server through this, and gets nothing but a ChatError from it. */
export function createApi(link: Link, { baseUrl, headers: ownHeaders, userTag, onUserChanged }: ApiOptions) {
  const underway = new Set<AbortController>();
  const logged = new Set<string>();
  let refreshing: Promise<HeaderValues | undefined> | undefined;
  let isDisposed = false;

  /** The app's code may never answer, and what it throws may have a `code` that is not the server's. */
  async function ask(headers: HeadersSource | undefined, refresh: boolean, signal?: AbortSignal) {
    if (!headers) return undefined;
    // Requests that are refused together share one refresh, since a refresh token may be good for one use.
    const answer = (refresh && refreshing) || (async () => headers({ refresh }))();
    if (refresh) refreshing = answer;
    await sleep(timeoutMs, { signal, until: answer });
    if (refresh) refreshing = undefined;
    return Promise.race([answer, Promise.reject("the headers timed out")]).catch((cause) => {
      const isSignedOut = hasReason(cause, "unauthenticated") || Object(cause).code === Code.Unauthenticated;
      const code = isSignedOut ? Code.Unauthenticated : undefined;
      throw new ChatError(isSignedOut ? "unauthenticated" : "headers-failed", messageOf(cause), { cause, code });
    });
  }

  /** Makes a request with today's headers, and once more with fresh ones if those are refused. */
  async function request<Result>(
    use: (stub: SessionStub, options: CallOptions) => Promise<Result>,
    { fetch, headers: source = ownHeaders, refreshUntil = Infinity, ...options }: RequestOptions,
  ): Promise<Result> {
    const attempt = async (refresh: boolean): Promise<Result> => {
      const headers = await ask(source, refresh, options.signal);
      options.signal?.throwIfAborted();
      return use(link.stub(fetch), { ...options, headers }).catch((thrown) => {
        throw noted(errorFromCall(thrown, link.detailOf(thrown), baseUrl));
      });
    };
    return attempt(false).catch((error) => {
      if (!source || !hasReason(error, "unauthenticated") || Date.now() > refreshUntil) throw error;
      return attempt(true);
    });
  }

  function noted(error: ChatError): ChatError {
    if (error.reason === "user-changed") onUserChanged();
    // Only the site's owner can mend these, and the chat shows a visitor other words.
    if (hasReason(error, "origin-not-allowed", "key-revoked", "key-unknown", "no-server")) {
      if (!logged.has(error.reason)) console.error(`Sidecall: ${error.message}`);
      logged.add(error.reason);
    }
    return error;
  }

  function once<Name extends Method>(name: Name, fields: RequestOf<Name>, options: RequestOptions = {}) {
    const tagged = { userTag: userTag(), ...fields };
    const use = (stub: SessionStub, call: CallOptions) =>
      (stub[name] as (fields: object, call: CallOptions) => Promise<unknown>)(tagged, call);
    return request(use, { timeoutMs, ...options }) as Promise<ResponseOf<Name>>;
  }

  /** For a person who is waiting: tries a few times while the fault may pass, as the user of the first try. */
  async function retrying<Name extends Method>(
    name: Name,
    fields: RequestOf<Name>,
    { tries = briefTries, ...options }: RequestOptions & { tries?: number } = {},
  ): Promise<ResponseOf<Name>> {
    const tagged = { userTag: userTag(), ...fields };
    const controller = new AbortController();
    const { signal } = controller;
    const cancel = (): void => controller.abort(new ChatError("cancelled", "The request was aborted."));
    if (isDisposed) throw disposed();
    if (options.signal?.aborted) cancel();
    options.signal?.addEventListener("abort", cancel);
    underway.add(controller);
    try {
      for (let failures = 1; ; failures++) {
        try {
          return await once(name, tagged, { ...options, signal });
        } catch (error) {
          if (!signal.aborted && (failures >= tries || !mayPass(error))) throw error;
          await sleep(backoffMs(failures), { signal });
          signal.throwIfAborted();
        }
      }
    } finally {
      underway.delete(controller);
      options.signal?.removeEventListener("abort", cancel);
    }
  }

  return {
    request,
    once,
    retrying,
    dispose(): void {
      isDisposed = true;
      for (const controller of underway) controller.abort(disposed());
    },
  };
}

export function disposed(): ChatError {
  return new ChatError("disposed", "The client has been disposed.");
}

/** Doubles up to 10 s, with jitter so that a server's clients do not all come back at once. */
export function backoffMs(failures: number): number {
  return Math.min(125 * 2 ** failures, 10_000) * (0.5 + Math.random() / 2);
}

/** How long to leave the server alone after this error. */
export function pauseMs(error: unknown, failures: number): number {
  return Math.max(backoffMs(failures), ((error as ChatError).retryTime ?? 0) - Date.now());
}
