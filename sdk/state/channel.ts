import { type SharedState, StateScope } from "../../gen/ts/sidecall/v1/state_pb.js";
import { type Api, pauseMs, type RequestOptions } from "../client/api.js";
import { type Bookmark, isUsed } from "../client/conversation.js";
import { hasReason, isFinal, messageOf } from "../client/errors.js";
import { isHidden, randomId } from "../client/platform.js";
import type { SharedStateInfo } from "../client/shared-state-handle.js";
import type { ChatItem, ToolCallItem } from "../client/state.js";
import type { JsonObject } from "../contract/schema.js";
import { wireFromEdit } from "./edits-between.js";
import { openEditsOf, previewOf } from "./preview.js";
import { type Flight, follow, isUnsaved, nextFlight, type Replica } from "./replica.js";

export interface ChannelOptions {
  api: Api;
  agent: string | undefined;
  name: string;
  userTag: string;
  /** Undefined for a memory. */
  bookmark: Bookmark | undefined;
  /** Whether the page can take this change now. If not, `refresh` must be called once it can. */
  mayShow(before: JsonObject, after: JsonObject): boolean;
  onChange(): void;
}

export type Channel = ReturnType<typeof createChannel>;

/** A write waits this long for more typing, and this long after the last write. */
const [gatherMs, batchMs] = [300, 1_000];
/** A write that finds the state changed is made again. A caller who waits does so for this many. */
const writesInFlush = 4;
/** The page may be closing. Browsers carry up to 64 KiB beyond that. */
const outlivingPage: RequestOptions = { fetch: (input, init) => fetch(input, { ...init, keepalive: true }) };
const outlivingLength = 16_000;

/** Keeps one user's replica of one value in step with the server, one request at a time. */
export function createChannel(given: Replica, options: ChannelOptions) {
  const { api, agent, name, userTag, mayShow, onChange } = options;
  let { bookmark } = options;
  let replica = given;
  /** The newest that the server has said. */
  let latest: SharedState | undefined;
  /** What the replica has followed, which is behind `latest` while the page cannot take a change. */
  let followed: { state: SharedState; calls: ToolCallItem[] } | undefined;
  let items: readonly ChatItem[] = [];
  let lastHeard: SharedState | undefined;
  let [readsWanted, readsDone] = [1, 0];
  let failure: { error: unknown; count: number; shown: JsonObject } | undefined;
  let timer: ReturnType<typeof setTimeout> | undefined;
  let lastWriteTime = -Infinity;
  let queue = Promise.resolve();
  let isClosed = false;

  const mustRead = (): boolean => readsDone < readsWanted;
  /** The same value would only be refused again. */
  const isRefused = (): boolean => isFinal(failure?.error) && (mustRead() || failure?.shown === replica.shown);
  /** Until its first message, a conversation is kept only in its tab. */
  const mayWrite = (): boolean => !bookmark || isUsed(bookmark) || latest?.scope === StateScope.USER;

  function refresh(): void {
    // A memory's call is settled before its new value is read, and its preview stays until then.
    if (latest && !mustRead()) {
      const calls = openEditsOf(items, latest);
      const isNew =
        latest !== followed?.state ||
        calls.length !== followed.calls.length ||
        calls.some((call, index) => call !== followed?.calls[index]);
      const next = isNew && follow(replica, latest, previewOf(calls, latest));
      if (next && mayShow(replica.shown, next.shown)) [replica, followed] = [next, { state: latest, calls }];
    }
    changed();
  }

  function changed(): void {
    if (isClosed) return;
    onChange();
    if (timer || isRefused() || !(mustRead() || (mayWrite() && isUnsaved(replica)))) return;
    const batching = mustRead() ? 0 : Math.max(gatherMs, lastWriteTime + batchMs - performance.now());
    timer = setTimeout(
      () => exchange().catch(() => {}),
      failure ? Math.max(batching, pauseMs(failure.error, failure.count)) : batching,
    );
    if (failure) timer.unref?.();
  }

  function placeOf() {
    const { sessionId, key } = bookmark ?? {};
    return { name, agent, userTag, ...(sessionId ? { sessionId } : { sessionKey: key }) };
  }

  /** A response is believed even if its version is lower, as after a restore, unless the stream has overtaken it. */
  async function ask(request: Promise<{ state?: SharedState }>): Promise<void> {
    const before = latest;
    const { state } = await request;
    if (state && (latest === before || state.version >= (latest?.version ?? 0))) latest = state;
  }

  function flightNow(): Flight | undefined {
    if (!followed || followed.state !== latest || !mayWrite()) return undefined;
    return replica.flight ?? nextFlight(replica, latest, previewOf(followed.calls, latest), randomId());
  }

  async function write(flight: Flight): Promise<void> {
    const { base, edits, ...fields } = flight;
    replica = { ...replica, flight };
    lastWriteTime = performance.now();
    onChange();
    const how = isHidden() && JSON.stringify(edits).length < outlivingLength ? outlivingPage : {};
    await ask(api.once("updateState", { ...placeOf(), ...fields, edits: edits.map(wireFromEdit) }, how));
  }

  /** Reads if it must, and writes if there is anything to. Gives whether it wrote. */
  async function attempt(): Promise<boolean> {
    if (isClosed || isRefused()) return false;
    while (mustRead()) {
      const wanted = readsWanted;
      await ask(api.once("getState", placeOf()));
      readsDone = wanted;
      refresh();
    }
    const flight = flightNow();
    if (flight) await write(flight);
    failure = undefined;
    return flight !== undefined;
  }

  function exchange(): Promise<boolean> {
    const done = queue.then(async () => {
      const { shown, flight } = replica;
      try {
        return await attempt();
      } catch (error) {
        // A flight from an earlier try does not have the latest typing, which may well be valid.
        failure = { error, count: (failure?.count ?? 0) + 1, shown: flight ? {} : shown };
        if (isFinal(error)) replica = { ...replica, flight: undefined };
        throw error;
      } finally {
        clearTimeout(timer);
        timer = undefined;
        refresh();
      }
    });
    queue = done.then(
      () => {},
      () => {},
    );
    return done;
  }

  return {
    bookmark: () => bookmark,
    replica: () => replica,
    refresh,

    info(): SharedStateInfo {
      const unsaved = isUnsaved(replica);
      return {
        status: isRefused() ? "refused" : unsaved ? "unsaved" : followed ? "saved" : "loading",
        error: failure && (unsaved || !followed) ? messageOf(failure.error) : undefined,
        isPreview: Boolean(followed?.calls.length),
        replaced:
          followed?.state.replacedJson && !replica.dropsReplaced ? JSON.parse(followed.state.replacedJson) : undefined,
      };
    },

    /** Whether nothing would be lost with it. What was typed where no message was ever sent cannot be reached again. */
    isSpent: (): boolean => !isUnsaved(replica) || !mayWrite() || hasReason(failure?.error, "session-not-found"),

    change(fields: Partial<Replica>): void {
      replica = { ...replica, ...fields };
      changed();
    },

    /** What the conversation on the screen now has. For a memory, its state has a version and no value. */
    hear(from: Bookmark, state: SharedState | undefined, shownItems: readonly ChatItem[]): void {
      if (bookmark) bookmark = from;
      items = shownItems;
      if (state && state !== lastHeard && state.version > (latest?.version ?? 0)) {
        if (state.valueJson) latest = state;
        else readsWanted++;
      }
      lastHeard = state;
      refresh();
    },

    /** Its conversation is no longer followed, so a preview would never end. */
    leave(): void {
      items = [];
      refresh();
    },

    /** The line may be back, or a memory have been changed elsewhere. A rate limit's pause stands. */
    wake(): void {
      if (hasReason(failure?.error, "rate-limited")) return;
      if (latest?.scope === StateScope.USER && !isHidden()) readsWanted++;
      exchange().catch(() => {});
    },

    /** Saves now all that can be saved. Rejects if a request fails. */
    async flush(): Promise<void> {
      for (let writes = 0; writes < writesInFlush && (await exchange()) && isUnsaved(replica); writes++);
      if (isRefused()) throw failure?.error;
    },

    close(): void {
      isClosed = true;
      clearTimeout(timer);
    },
  };
}
