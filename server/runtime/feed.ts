import type { Entry } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import type { Update } from "../../gen/ts/sidecall/v1/event_pb.js";
import { RunState } from "../../gen/ts/sidecall/v1/session_pb.js";
import { missingSession } from "../access/identity.js";
import type { Clock, Timer } from "../clock.js";
import { markBefore, phaseOf, type SessionState } from "../engine/state.js";
import { contentBytes, fitsIn, lengthOf } from "../sizes.js";
import { waitForTurn } from "../turns.js";
import { isLarge } from "./append.js";
import type { Journal, Watch } from "./journal.js";
import { snapshotOf } from "./reads.js";
import { asWholeItems } from "./whole-items.js";

export const heartbeatMs = 15_000;
/** Further behind than this, a snapshot is cheaper than the events. */
const maxCatchUp = 2_000;
/** Up to this much can go to all of a user's streams in one go. */
const sharedLength = 8 * 1024;

/** How much of a log a reader has. */
export interface Position {
  cursor: number;
  /** 0 or absent if the reader does not keep marks. */
  mark?: number;
}

interface Shared {
  journal: Journal;
  clock: Clock;
  open: Set<Feed>;
}

/** A view of one session for one reader. The reader pulls, so a slow one holds nothing but its cursor. */
export class Feed {
  /** True once the reader has gone or the server is closing. */
  hasEnded = false;

  private readonly watch: Watch;
  private wake: ((isDue: boolean) => void) | undefined;
  private alarm: Timer | undefined;
  private alarmMs = 0;

  constructor(
    private readonly shared: Shared,
    id: string,
    private readonly signal: AbortSignal,
    private readonly onClose?: () => void,
  ) {
    this.watch = shared.journal.watch(id, () => this.wake?.(false));
    shared.open.add(this);
    signal.addEventListener("abort", this.close);
  }

  /**
   * All that is stored after `from`. If that is nothing, waits up to `ms` for news and then gives a heartbeat.
   * Its events fit in one message, but its snapshot may not.
   */
  next(from: Position, wholeItems: boolean, ms: number): Promise<Update> {
    const deadline = this.shared.clock.elapsed() + ms;
    const read = (isDue: boolean): Promise<Update> => this.read(from, wholeItems, isDue ? undefined : deadline);
    const { cursor, mark } = this.watch.session.state;
    const isIdle = cursor === from.cursor && hasMark(from, mark) && ms > 0 && !this.hasEnded;
    return isIdle ? this.changed(ms).then(read) : read(ms === 0);
  }

  /** Resolves once the session exists, or after `ms`. */
  async whenCreated(ms: number): Promise<void> {
    while (!this.hasEnded && phaseOf(this.watch.session.state) === "absent") if (await this.changed(ms)) return;
  }

  /** The session, once its run has ended or needs the caller, or the feed has ended. */
  async whenNotRunning(): Promise<SessionState> {
    const { session } = this.watch;
    while (!this.hasEnded && session.state.run?.state === RunState.RUNNING) await this.changed(heartbeatMs);
    if (!session.state.identity) throw missingSession();
    return session.state;
  }

  readonly close = (): void => {
    if (this.hasEnded) return;
    this.hasEnded = true;
    this.onClose?.();
    this.wake?.(false);
    this.alarm?.cancel();
    this.watch.release();
    this.shared.open.delete(this);
    this.signal.removeEventListener("abort", this.close);
  };

  /** If there is nothing to tell, goes on waiting until the deadline. */
  private async read(from: Position, wholeItems: boolean, deadline: number | undefined): Promise<Update> {
    const { journal } = this.shared;
    const { session } = this.watch;
    // One large entry wakes all of a user's readers at once, and each encodes it.
    const { identity } = session.state;
    if (identity && lengthOf(session.latest?.events) > sharedLength) await waitForTurn(identity);
    const { state, latest } = session;
    if (!state.identity) throw missingSession();
    const { cursor } = from;
    const entries = cursor === state.cursor ? [] : await this.entriesAfter(from, state, latest);
    const canResume = entries && hasMark(from, markBefore(entries) ?? state.mark);
    let events = canResume ? entries.flatMap((entry) => entry.events) : undefined;
    // A command that made no event still has a cursor, which its client waits to reach.
    const isDue = deadline === undefined || (events?.length === 0 && cursor !== state.cursor);
    if (events && wholeItems) events = await asWholeItems(journal, state, events);
    if (events?.length === 0 && !isDue && !this.hasEnded) {
      return this.next(state, wholeItems, Math.max(1, Math.ceil(deadline - this.shared.clock.elapsed())));
    }
    if (!fitsIn(contentBytes, events)) events = undefined;
    const snapshot = events ? undefined : await snapshotOf(journal, state);
    const position = { cursor: state.cursor, mark: state.mark };
    return { $typeName: "sidecall.v1.Update", events: events ?? [], snapshot, caughtUp: false, ...position };
  }

  /** Undefined if the reader needs a snapshot instead. */
  private entriesAfter({ cursor, mark }: Position, state: SessionState, latest: Entry | undefined) {
    if (cursor === 0 || cursor > state.cursor || state.cursor - cursor > maxCatchUp) return undefined;
    // Only a mark tells a real cursor from that of a snapshot's part.
    if (!mark && isLarge(state)) return undefined;
    return latest && cursor === state.cursor - 1 ? [latest] : this.shared.journal.entriesAfter(state, cursor);
  }

  /** Resolves on the session's next change, after `ms`, or when the feed ends. Says whether the time ran out. */
  private changed(ms: number): Promise<boolean> {
    // A stream waits as long after each update, and starting a timer again is cheaper than making one.
    if (this.alarm && this.alarmMs === ms) this.alarm.restart();
    else {
      this.alarm?.cancel();
      this.alarm = this.shared.clock.after(ms, () => this.wake?.(true));
      this.alarmMs = ms;
    }
    return new Promise((resolve) => {
      this.wake = resolve;
    });
  }
}

export function createFeeds(journal: Journal, clock: Clock) {
  const shared = { journal, clock, open: new Set<Feed>() };
  let closing = false;

  return {
    async open(id: string, signal: AbortSignal, onClose?: () => void): Promise<Feed> {
      const feed = new Feed(shared, id, signal, onClose);
      try {
        await journal.read(id);
      } catch (error) {
        feed.close();
        throw error;
      }
      if (closing || signal.aborted) feed.close();
      return feed;
    },
    closeAll(): void {
      closing = true;
      for (const feed of shared.open) feed.close();
    },
  };
}

export type Feeds = ReturnType<typeof createFeeds>;

function hasMark(reader: Position, mark: number): boolean {
  return !reader.mark || reader.mark === mark;
}
