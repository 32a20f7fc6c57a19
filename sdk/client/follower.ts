import type { Update } from "../../gen/ts/sidecall/v1/event_pb.js";
import { type Api, backoffMs, pauseMs, type RequestOf } from "./api.js";
import { hasReason } from "./errors.js";
import { sleep } from "./platform.js";
import type { ConnectionStatus } from "./state.js";
import { wholeItems } from "./whole-items.js";

/** "occasional" looks now and then, and holds no connection: a browser has only six for each HTTP/1.1 host. */
export type Demand = "stream" | "occasional" | "none";

export interface FollowerOptions {
  api: Api;
  /** What to follow, and from where. Called as each request goes out. */
  request(): Omit<RequestOf<"poll">, "wait">;
  demand(): Demand;
  /** Whether a pause of a few seconds would go unnoticed. */
  isQuiet(): boolean;
  /** Whether trying again would not help. */
  isRefusal(error: unknown): boolean;
  onUpdate(update: Update): void;
  onStatus(status: ConnectionStatus): void;
  /** Following has stopped, at a refusal. */
  onRefused(error: unknown): void;
  /** A rate limit holds following up. Called again, with no error, when the wait is over. */
  onLimited(error?: unknown): void;
}

export interface Follower {
  /** Acts on a change in demand. */
  adjust(): void;
  /** Also ends any pause but a rate limit's, because the server may be back or may have news. */
  hurry(): void;
  /** Gives up the open request, if any, for a new one. */
  restart(): void;
}

/** The server's first update comes at once, so a longer wait means a proxy that buffers. */
const firstUpdateMs = 4_000;
/** Or else it was one slow answer, so after this long a stream gets another try. */
const pollingMs = 30_000;
/** Two missed heartbeats. */
const silenceMs = 35_000;
const occasionalMs = 10_000;
const superseded = "superseded";

/** Keeps a session's updates coming, through cuts, silent proxies and hidden tabs. */
export function createFollower(options: FollowerOptions): Follower {
  const { api, request, demand, onUpdate, onStatus } = options;
  let current: { demand: Demand; controller: AbortController; pausing: boolean } | undefined;
  let failures = 0;
  let pollUntil = 0;
  let limitMs = 0;

  /** Reads one stream or poll to its end, unless the server goes quiet first. */
  async function read(controller: AbortController, wait: boolean): Promise<void> {
    const { signal } = controller;
    if (Date.now() >= pollUntil && options.isQuiet()) pollUntil = 0;
    const streaming = wait && pollUntil === 0;
    let heard = false;
    // The time that the app takes to give its headers says nothing of the network.
    let deadline = Infinity;
    const watchdog = setInterval(() => {
      if (Date.now() < deadline) return;
      if (streaming && !heard) pollUntil = Date.now() + pollingMs;
      controller.abort();
    }, 1_000);
    const take = (update: Update | undefined): void => {
      if (!update || signal.aborted) return;
      heard = true;
      failures = 0;
      deadline = Date.now() + silenceMs;
      onUpdate(update);
      if (update.caughtUp) onStatus("live");
    };
    try {
      await api.request(
        async (stub, call) => {
          deadline = Date.now() + (streaming ? firstUpdateMs : silenceMs);
          try {
            if (streaming) {
              for await (const update of stub.subscribe(request(), call)) take(update);
              return;
            }
            const { update } = await stub.poll({ ...request(), wait }, call);
            deadline = Infinity;
            if (update?.snapshot)
              update.snapshot.items = await wholeItems(api, update.snapshot.id, update.snapshot.items);
            take(update);
          } finally {
            deadline = Infinity;
          }
        },
        { signal },
      );
    } finally {
      clearInterval(watchdog);
      // Leaving the loop does not close a Connect stream.
      controller.abort();
    }
    // A server that shuts down ends its streams. The pause keeps that from becoming a busy loop.
    if (streaming) failures++;
  }

  async function follow(): Promise<void> {
    onStatus("connecting");
    for (let wanted = demand(); wanted !== "none"; wanted = demand()) {
      const usualMs = wanted === "occasional" ? occasionalMs : 0;
      const ms = Math.max(limitMs, failures > 0 ? backoffMs(failures) : usualMs);
      const pause = { demand: wanted, controller: new AbortController(), pausing: true };
      current = pause;
      if (ms > 0) await sleep(ms, pause.controller);
      if (limitMs) options.onLimited();
      limitMs = 0;
      if (demand() !== wanted) continue;
      const attempt = { demand: wanted, controller: new AbortController(), pausing: false };
      current = attempt;
      try {
        await read(attempt.controller, wanted === "stream");
      } catch (error) {
        if (attempt.controller.signal.reason === superseded) continue;
        if (options.isRefusal(error)) {
          current = undefined;
          return options.onRefused(error);
        }
        failures++;
        if (hasReason(error, "rate-limited")) {
          limitMs = pauseMs(error, failures);
          options.onLimited(error);
        }
        onStatus("reconnecting");
      }
    }
    current = undefined;
    onStatus("idle");
  }

  function adjust(): void {
    const wanted = demand();
    if (!current && wanted !== "none") void follow();
    else if (current && current.demand !== wanted) current.controller.abort(superseded);
  }

  return {
    adjust,
    restart() {
      if (current && !current.pausing) current.controller.abort(superseded);
    },
    hurry() {
      if (current?.pausing && !limitMs) current.controller.abort(superseded);
      adjust();
    },
  };
}
