import type { Update } from "../../gen/ts/sidecall/v1/event_pb.js";
import { type Api, backoffMs } from "./api.js";
import { isRefusal, messageOf, retryAfterMs } from "./errors.js";
import { sleep } from "./platform.js";
import type { ConnectionStatus } from "./state.js";

/** "glance" looks now and then, and holds no connection: a browser has only six for each HTTP/1.1 host. */
export type Demand = "stream" | "glance" | "none";

export interface FollowerOptions {
  api: Api;
  position(): { sessionId: string; cursor: number };
  demand(): Demand;
  onUpdate(update: Update): void;
  onStatus(status: ConnectionStatus): void;
  /** Following has stopped, because trying again would not help. */
  onRefused(error: unknown): void;
  /** A rate limit holds following up. Called again, with no error, when the wait is over. */
  onLimited(error?: unknown): void;
}

export interface Follower {
  /** Acts on a change in demand. */
  adjust(): void;
  /** Also ends any pause, because the server may be back or may have news. */
  hurry(): void;
}

/** The server's first update comes at once, so a longer wait means a proxy that buffers. */
const firstUpdateMs = 4_000;
/** Two missed heartbeats. */
const silenceMs = 35_000;
const glanceMs = 10_000;

/** Keeps a session's updates coming, through cuts, silent proxies and hidden tabs. */
export function createFollower(options: FollowerOptions): Follower {
  const { api, position, demand, onUpdate, onStatus } = options;
  let current: { demand: Demand; controller: AbortController; pausing: boolean } | undefined;
  let failures = 0;
  let buffered = false;
  let limitMs = 0;

  /** Reads one stream or poll to its end, unless the server goes quiet first. */
  async function read(controller: AbortController, wait: boolean): Promise<void> {
    const { signal } = controller;
    const streaming = wait && !buffered;
    let heard = false;
    let deadline = Date.now() + (streaming ? firstUpdateMs : silenceMs);
    const watchdog = setInterval(() => {
      if (Date.now() < deadline) return;
      if (!heard) buffered = streaming;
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
      await api.once(
        async (stub, call) => {
          if (!streaming) return take((await stub.poll({ ...position(), wait }, call)).update);
          for await (const update of stub.subscribe(position(), call)) take(update);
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
      const pauseMs = Math.max(limitMs, failures > 0 ? backoffMs(failures) : wanted === "glance" ? glanceMs : 0);
      const pause = { demand: wanted, controller: new AbortController(), pausing: true };
      current = pause;
      if (pauseMs > 0) await sleep(pauseMs, pause.controller.signal);
      if (limitMs) options.onLimited();
      limitMs = 0;
      if (demand() !== wanted) continue;
      const attempt = { demand: wanted, controller: new AbortController(), pausing: false };
      current = attempt;
      try {
        await read(attempt.controller, wanted === "stream");
      } catch (error) {
        if (attempt.controller.signal.reason === superseded) continue;
        // Connect gives a refusal's code to a response that ends within a message.
        if (isRefusal(error) && !messageOf(error).includes("incomplete envelope")) {
          current = undefined;
          return options.onRefused(error);
        }
        failures++;
        limitMs = retryAfterMs(error);
        if (limitMs) options.onLimited(error);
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
    hurry() {
      if (current?.pausing) current.controller.abort(superseded);
      adjust();
    },
  };
}

const superseded = "superseded";
