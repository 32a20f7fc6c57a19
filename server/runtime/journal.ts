import { randomBytes } from "node:crypto";
import { fromBinary } from "@bufbuild/protobuf";
import { type Entry, EntrySchema, HeadSchema } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import { type Clock, systemClock } from "../clock.js";
import type { Report } from "../diagnostics.js";
import { Change } from "../engine/change.js";
import { applyEntry, markBefore, phaseOf, type SessionState, stateFromHead, takeFinished } from "../engine/state.js";
import { lengthOf } from "../sizes.js";
import { batched } from "../store/batch.js";
import { type Append, type Store, type StoredEntry, StoreUnreachable, sizeOfAppend } from "../store/store.js";
import { takeTurn } from "../turns.js";
import { appendFromChange } from "./append.js";
import { catchUpBytes, createLogReader, heavyLength, type LogReader } from "./log-reader.js";
import { createRecentItems } from "./recent-items.js";

/** Hears of each entry that this server has committed. */
export type OnCommit = (change: Change, append: Append) => void;

/** Runs again, on the newer state, if another server writes first. So all that it does must be on `change`. */
export type Decide<Result = void> = (change: Change) => Result | Promise<Result>;

interface Decided<Result> {
  /** The session with the change in it. */
  state: SessionState;
  /** What the decision that was committed gave. */
  result: Result;
}

/** A session that is kept current for as long as it is watched. */
interface Watched {
  readonly state: SessionState;
  /** The entry that led to `state`, unless the state was loaded whole. */
  readonly latest: Entry | undefined;
}

export interface Watch {
  /** Its state is current once `read` has resolved. */
  session: Watched;
  release(): void;
}

/** The one way in which sessions are read and changed. */
export interface Journal extends LogReader {
  /** The session as it is stored now. Its `cursor` is 0 if it does not exist. */
  read(id: string): Promise<SessionState>;
  /** Decides and commits the session's next entry. Watchers hear of it only once it is stored. */
  update<Result>(id: string, decide: Decide<Result>): Promise<Decided<Result>>;
  /** Calls `listener` after each change, until `release`. */
  watch(id: string, listener: () => void): Watch;
  /** Resolves once no change is under way. */
  drained(): Promise<unknown>;
}

/** A session is in memory only while something holds it. One that waits for a person is only rows in the store. */
interface Held {
  state: SessionState;
  latest: Entry | undefined;
  willRefresh?: boolean;
  holders: number;
  listeners: Set<() => void>;
  lastTask: Promise<unknown>;
}

const readAgainMs = 3_000;

export function createJournal(store: Store, report: Report, onCommit: OnCommit, clock: Clock = systemClock): Journal {
  const serverId = randomBytes(6).toString("base64url");
  // The one write queue: all sessions share each sync.
  const commit = batched(
    (appends: Append[]) => store.commit(appends),
    (error) => !(error instanceof StoreUnreachable),
    sizeOfAppend,
  );
  const sessions = new Map<string, Held>();
  const recent = createRecentItems();

  function hold(id: string): Held {
    let held = sessions.get(id);
    if (!held) {
      const state = stateFromHead(id, 0);
      held = { state, latest: undefined, holders: 0, listeners: new Set(), lastTask: Promise.resolve() };
      sessions.set(id, held);
    }
    held.holders++;
    return held;
  }

  function release(held: Held): void {
    if (--held.holders === 0) sessions.delete(held.state.id);
  }

  /** One task at a time for each session. */
  function inTurn<Result>(id: string, task: (held: Held) => Promise<Result>): Promise<Result> {
    const held = hold(id);
    const result = held.lastTask.then(() => task(held));
    const done = (): void => release(held);
    held.lastTask = result.then(done, done);
    return result;
  }

  function publish(held: Held, state: SessionState, latest?: Entry): void {
    held.state = state;
    held.latest = latest;
    for (const listener of held.listeners) listener();
  }

  async function refresh(held: Held): Promise<SessionState> {
    const { id, cursor, mark } = held.state;
    const missed = cursor > 0 ? await store.entriesAfter(id, cursor, catchUpBytes) : undefined;
    if (missed?.length === 0) return held.state;
    const following = missed?.map(decoded);
    // After a restore, what follows the same cursor may belong to another history.
    const follows = following && (markBefore(following.map(({ entry }) => entry)) ?? mark) === mark;
    const stored = follows ? undefined : await store.load(id);
    let state = follows
      ? held.state
      : stateFromHead(id, stored?.head.cursor ?? 0, stored && fromBinary(HeadSchema, stored.head.bytes));
    let latest: Entry | undefined;
    for (const { cursor, entry } of follows ? following : (stored?.tail.map(decoded) ?? [])) {
      latest = entry;
      state = takeFinished({ ...applyEntry(state, entry), cursor }).state;
    }
    publish(held, state, latest);
    return state;
  }

  async function write<Result>(held: Held, decide: Decide<Result>): Promise<Decided<Result>> {
    for (
      let current = phaseOf(held.state) === "absent" ? await refresh(held) : held.state;
      ;
      current = await refresh(held)
    ) {
      const change = new Change(current, clock.now(), serverId);
      const result = await decide(change);
      if (change.isEmpty) return { state: current, result };
      const written = await (change.onlyStreams ? save(current, change) : saveInTurn(current, change));
      if (!written) continue;
      const { state, append } = written;
      recent.follow(current, state, append);
      publish(held, state, change.erases ? undefined : change.entry);
      onCommit(change, append);
      return { state, result };
    }
  }

  /** Gives undefined if another server has written first. */
  async function save(before: SessionState, change: Change) {
    const written = appendFromChange(before, change);
    return (await commit(written.append)) ? written : undefined;
  }

  /** A checkpoint encodes all that is in progress, and a user decides how much that is. */
  async function saveInTurn(before: SessionState, change: Change) {
    const { identity, items, page } = change.state;
    const endTurn = identity && lengthOf([items, page]) > heavyLength ? await takeTurn(identity) : undefined;
    return save(before, change).finally(endTurn);
  }

  /** Another server may have written. */
  function catchUp(id: string): void {
    const held = sessions.get(id);
    // One read that has yet to start will see this change too.
    if (!held || held.willRefresh) return;
    held.willRefresh = true;
    inTurn(id, () => {
      held.willRefresh = false;
      return refresh(held);
    }).catch((error) => {
      report("Reading a session failed", error, id);
      // The store need not tell of this change again.
      held.willRefresh = true;
      clock
        .after(readAgainMs, () => {
          held.willRefresh = false;
          catchUp(id);
        })
        .unref();
    });
  }

  store.watch((ids) => {
    for (const id of ids ?? sessions.keys()) catchUp(id);
  });

  return {
    ...createLogReader(store, recent),
    read: (id) => inTurn(id, refresh),
    update: (id, decide) => inTurn(id, (held) => write(held, decide)),
    watch(id, listener) {
      const held = hold(id);
      held.listeners.add(listener);
      return {
        session: held,
        release() {
          if (held.listeners.delete(listener)) release(held);
        },
      };
    },
    drained: () => Promise.all([...sessions.values()].map((held) => held.lastTask)),
  };
}

function decoded({ cursor, bytes }: StoredEntry): { cursor: number; entry: Entry } {
  return { cursor, entry: fromBinary(EntrySchema, bytes) };
}
