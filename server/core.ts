import { createScreens, type Guard } from "./access/guards.js";
import { createKeys } from "./access/keys.js";
import { createLimiter, type Limits } from "./access/limiter.js";
import { watchRevocations } from "./access/revocations.js";
import type { Activity } from "./admin/activity.js";
import { createConsumers } from "./admin/consumers.js";
import type { Agent } from "./agents/agent.js";
import { atMost, type Clock, systemClock } from "./clock.js";
import { createSessionService } from "./commands/service.js";
import type { Report, Warn } from "./diagnostics.js";
import { createHangs } from "./models/hangs.js";
import { createAnnouncer, type OnEvent } from "./runtime/announce.js";
import { createFeeds, type Feeds } from "./runtime/feed.js";
import { createJournal } from "./runtime/journal.js";
import { createLiveLists } from "./runtime/live-lists.js";
import type { Observer } from "./runtime/observer.js";
import { createRelay } from "./runtime/relay.js";
import { type Retention, startTidying } from "./runtime/tidy.js";
import { createWorker, type WorkerOptions } from "./runtime/worker.js";
import { createCounters } from "./store/counters.js";
import type { Store } from "./store/store.js";

export interface CoreOptions extends WorkerOptions, Retention {
  agents: ReadonlyMap<string, Agent>;
  store: Store;
  report: Report;
  warn?: Warn;
  clock?: Clock;
  limits?: Limits;
  guards?: readonly Guard[];
  onEvent?: OnEvent;
  observer?: Observer;
  /** Counts what is committed. */
  activity?: Pick<Activity, "note">;
}

/** How long `close` waits for `onEvent` and for the handlers of the durable feed. */
const hookGraceMs = 3_000;

/** A whole server, less HTTP. */
export function createCore(options: CoreOptions) {
  const { clock = systemClock, agents, store, report, limits, guards = [], onEvent, observer, activity } = options;
  const waitUntil = (work: Promise<unknown>): void => {
    try {
      options.waitUntil?.(work);
    } catch (error) {
      report("waitUntil threw", error);
    }
  };
  const hooks = new Set<Promise<unknown>>();
  const track = (hook: Promise<unknown>): void => {
    hooks.add(hook);
    waitUntil(hook.finally(() => hooks.delete(hook)));
  };
  const announce = onEvent && createAnnouncer(onEvent, report, track);
  const journal = createJournal(
    store,
    report,
    (change, append) => {
      relay.note(change);
      if (!append.checkpoint) return;
      try {
        observer?.committed(change);
        activity?.note(change);
      } catch (error) {
        report("Observing a change failed", error, change.state.id);
      }
      for (const lease of change.startedLeases) worker.start(change.state.id, lease);
      lists.note(change, append);
      announce?.(change);
    },
    clock,
  );
  const limiter = createLimiter(createCounters(store, clock), clock, limits);
  const services = {
    clock,
    agents,
    store,
    journal,
    limiter,
    hangs: createHangs(clock),
    screenFor: createScreens(guards, report, clock),
    report,
    warn: options.warn,
    observer,
  };
  const relay = createRelay(services, waitUntil);
  const worker = createWorker(services, { ...options, waitUntil });
  const tidying = startTidying(services, options);
  const consumers = createConsumers(services);
  const keys = createKeys(store, clock);
  const whenRevoked = watchRevocations(keys, clock);
  const lists = createLiveLists(store, clock, whenRevoked);
  const feeds = createFeeds(journal, clock);
  const runtime = {
    ...services,
    feeds: observer ? counted(feeds, observer) : feeds,
    lists,
    whenRevoked,
    hasClosed: worker.hasClosed,
  };
  return {
    runtime,
    keys,
    service: createSessionService(runtime),
    consumeEvents: consumers.start,
    async sweep(): Promise<void> {
      // The caller does not wait for the app's handlers, which may be slow.
      waitUntil(consumers.run().catch((error) => report("Reading the feed failed", error)));
      await worker.sweep();
      await tidying.run();
    },
    /** Ends streams and hands runs over. The store is the caller's to close. */
    async close(): Promise<void> {
      runtime.feeds.closeAll();
      lists.close();
      // Not waited for: the next server goes on from wherever closing the store cuts it off.
      void tidying.stop();
      track(consumers.close());
      await relay.close();
      await Promise.all([limiter.close(), worker.close().finally(observer?.close)]);
      if (hooks.size > 0) await atMost(clock, hookGraceMs, Promise.all(hooks));
    },
  };
}

function counted(feeds: Feeds, observer: Observer): Feeds {
  return {
    ...feeds,
    open(id, signal, onClose) {
      observer.streamsChanged(1);
      return feeds.open(id, signal, () => {
        observer.streamsChanged(-1);
        onClose?.();
      });
    },
  };
}
