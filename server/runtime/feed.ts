import { create, fromBinary } from "@bufbuild/protobuf";
import { EntrySchema } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import { type Event, EventSchema, type Update } from "../../gen/ts/sidecall/v1/event_pb.js";
import { RunState } from "../../gen/ts/sidecall/v1/session_pb.js";
import { ItemState } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { missingSession } from "../access/identity.js";
import type { SessionState } from "../engine/state.js";
import type { Store } from "../store/store.js";
import type { Journal } from "./journal.js";
import { findItem, snapshotOf } from "./reads.js";

/** A view of one session for one reader. The reader pulls, so a slow one holds nothing but its cursor. */
export interface Feed {
  /** All that is stored after `cursor`. If that is nothing, waits up to `ms` for news and then gives a heartbeat. */
  next(cursor: number, wholeItems: boolean, ms: number): Promise<Update>;
  /** The session, once its run has ended or needs the caller, or the feed has ended. */
  whenNotRunning(): Promise<SessionState>;
  /** True once the reader has gone or the server is closing. */
  hasEnded(): boolean;
  close(): void;
}

export const heartbeatMs = 15_000;
/** Further behind than this, a snapshot is cheaper than the events. */
const maxCatchUp = 2_000;

export function createFeeds(journal: Journal, store: Store) {
  const open = new Set<Feed>();
  let closing = false;

  async function openFeed(id: string, signal: AbortSignal, onClose?: () => void): Promise<Feed> {
    let wake: ((isDue: boolean) => void) | undefined;
    let alarm: { ms: number; timer: NodeJS.Timeout } | undefined;
    let ended = false;
    const { session, release } = journal.watch(id, () => wake?.(false));

    async function eventsAfter(cursor: number, seq: number): Promise<Event[] | undefined> {
      if (cursor === 0 || cursor > seq || seq - cursor > maxCatchUp) return undefined;
      const entries = await store.entriesAfter(id, cursor);
      return entries?.flatMap((entry) => (entry.seq <= seq ? fromBinary(EntrySchema, entry.bytes).events : []));
    }

    /** Resolves on the session's next change, after `ms`, or when the feed ends. Says whether the time ran out. */
    function changed(ms: number): Promise<boolean> {
      // A stream waits as long after each update, and starting a timer again is cheaper than making one.
      if (alarm?.ms === ms) alarm.timer.refresh();
      else {
        clearTimeout(alarm?.timer);
        alarm = { ms, timer: setTimeout(() => wake?.(true), ms) };
      }
      return new Promise((resolve) => {
        wake = resolve;
      });
    }

    const feed: Feed = {
      async next(from, wholeItems, ms) {
        const deadline = performance.now() + ms;
        for (let cursor = from, isDue = ms === 0; ; ms = Math.max(1, Math.ceil(deadline - performance.now()))) {
          if (session.state.seq === cursor && !isDue && !ended) isDue = await changed(ms);
          const { state, latest } = session;
          if (!state.identity) throw missingSession();
          const isNext = cursor > 0 && cursor === state.seq - 1 && latest;
          let events = cursor === state.seq ? [] : isNext ? latest.events : await eventsAfter(cursor, state.seq);
          // A command that made no event still has a cursor, which its client waits to reach.
          isDue ||= events?.length === 0 && cursor !== state.seq;
          if (events && wholeItems) events = await asWholeItems(journal, state, events);
          cursor = state.seq;
          if (events?.length === 0 && !isDue && !ended) continue;
          const snapshot = events ? undefined : await snapshotOf(journal, state);
          return { $typeName: "sidecall.v1.Update", events: events ?? [], cursor, snapshot, caughtUp: false };
        }
      },
      async whenNotRunning() {
        while (!ended && session.state.run?.state === RunState.RUNNING) await changed(heartbeatMs);
        if (!session.state.identity) throw missingSession();
        return session.state;
      },
      hasEnded: () => ended,
      close() {
        if (!ended) onClose?.();
        ended = true;
        wake?.(false);
        clearTimeout(alarm?.timer);
        release();
        open.delete(feed);
        signal.removeEventListener("abort", feed.close);
      },
    };
    try {
      await journal.read(id);
    } catch (error) {
      feed.close();
      throw error;
    }
    open.add(feed);
    signal.addEventListener("abort", feed.close);
    if (closing || signal.aborted) feed.close();
    return feed;
  }

  return {
    open: openFeed,
    closeAll(): void {
      closing = true;
      for (const feed of open) feed.close();
    },
  };
}

export type Feeds = ReturnType<typeof createFeeds>;

/** The same change for a client with no reducer: each item whole, once it has stopped streaming. */
async function asWholeItems(journal: Journal, state: SessionState, events: readonly Event[]): Promise<Event[]> {
  const whole: Event[] = [];
  for (const event of events) {
    const { itemId, kind } = event;
    const item = kind.case === "end" || kind.case === "feedback" ? await findItem(journal, state, itemId) : undefined;
    if (item) whole.push(create(EventSchema, { kind: { case: "item", value: item } }));
    const isWhole = kind.case === "item" && kind.value.state !== ItemState.STREAMING;
    if (isWhole || kind.case === "removal" || kind.case === "run" || kind.case === "title") whole.push(event);
  }
  return whole;
}
