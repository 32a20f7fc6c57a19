import type { PollSessionsResponse } from "../../gen/ts/sidecall/v1/unread_pb.js";
import { type Api, pauseMs } from "./api.js";
import { hasReason, mayPass } from "./errors.js";
import { sleep } from "./platform.js";

interface ThreadWatchOptions {
  api: Api;
  baseUrl: string;
  agent: string | undefined;
  userTag: string;
  onAnswer(answer: PollSessionsResponse): void;
}

/** The server answers within 25 s. */
const silenceMs = 34_000;
/** A busy run changes the list many times a second. */
const gapMs = 500;
const untilHurried = 2 ** 31 - 1;

/**
 * Keeps asking the server how one user's conversations stand. A browser has only six connections for each HTTP/1.1
 * host, so only the tab that began last lets its request wait. It tells the others each time that it asks, and they then
 * ask for themselves: no tab is given anything of a user's by another.
 */
export function watchThreads({ api, baseUrl, agent, userTag, onAnswer }: ThreadWatchOptions) {
  // An app's tests may run in a simulated DOM, which has no other tabs.
  const tabs = globalThis.BroadcastChannel && new BroadcastChannel(`sidecall:${baseUrl}:${agent ?? ""}:${userTag}`);
  const rank = Date.now() + Math.random();
  let version = "";
  let isOutranked = false;
  let isPausing = false;
  let isStopped = false;
  let round = new AbortController();

  // The rank of a tab that is about to wait, or 0 from one that no longer does.
  tabs?.addEventListener("message", ({ data }) => {
    const concernsUs = data > rank || !version || (!data && isOutranked);
    if (!concernsUs) return;
    isOutranked = data > rank;
    round.abort();
  });

  async function run(): Promise<void> {
    for (let failures = 0; !isStopped; ) {
      round = new AbortController();
      const { signal } = round;
      const waits = version !== "" && !isOutranked;
      let ms: number;
      try {
        if (waits) tabs?.postMessage(rank);
        const request = { agent, userTag, version: waits ? version : "" };
        const answer = await api.once("pollSessions", request, { signal, timeoutMs: silenceMs });
        signal.throwIfAborted();
        [version, failures] = [answer.version, 0];
        onAnswer(answer);
        // Someone who has never chatted holds no connection.
        ms = !version ? untilHurried : isOutranked ? silenceMs : gapMs;
      } catch (error) {
        ms = mayPass(error) || hasReason(error, "rate-limited") ? pauseMs(error, ++failures) : untilHurried;
      }
      isPausing = true;
      await sleep(ms, { signal, inBackground: true });
      isPausing = false;
      // The other tab has gone without a word.
      if (!signal.aborted) isOutranked = false;
    }
  }

  void run();
  return {
    /** Ends a pause, because there may be a first session now, or the line may be back. */
    hurry(): void {
      if (isPausing) round.abort();
    },
    stop(): void {
      isStopped = true;
      round.abort();
      if (version && !isOutranked) tabs?.postMessage(0);
      tabs?.close();
    },
  };
}
