import type { Event, Update } from "../../gen/ts/sidecall/v1/event_pb.js";
import { RunState } from "../../gen/ts/sidecall/v1/session_pb.js";
import { callsOf, waitsForPage } from "../timeline/calls.js";
import { applyEvents, mergeItems, type Timeline } from "../timeline/reducer.js";
import type { Api } from "./api.js";
import type { ConversationId } from "./commands.js";
import { hasReason, mayPass, needsCredentials } from "./errors.js";
import { createFollower, type Demand, type FollowerOptions } from "./follower.js";
import { isHidden } from "./platform.js";
import type { ConnectionStatus } from "./state.js";
import { createView } from "./view.js";
import { wholeItems } from "./whole-items.js";

/** What a page remembers of a conversation. */
export interface Bookmark extends ConversationId {
  /** Whose it is. Undefined until the server has confirmed a user. */
  userTag?: string;
  /** Whether a command has gone out, so that there may be a session even if no reply has named it. */
  isBegun?: boolean;
}

export function isUsed({ sessionId, isBegun }: Bookmark): boolean {
  return sessionId !== undefined || isBegun === true;
}

export interface ConversationOptions {
  api: Api;
  agent: string | undefined;
  /** Whether anything is showing the conversation. If not, it is followed only while its run is working. */
  isWatched(): boolean;
  /** Whether a message for it is being sent. */
  isSending(): boolean;
  onChange(): void;
  /** Something other than streamed text has happened, which may start a tool or let a command go. */
  onNews(): void;
  /** The line is back. */
  onReconnected(): void;
  onRefused(error: unknown): void;
  onLimited: FollowerOptions["onLimited"];
}

/** The client's copy of one session. A new conversation is a new object, so nothing crosses between them. */
export type Conversation = ReturnType<typeof createConversation>;

export function createConversation(given: Bookmark, options: ConversationOptions) {
  const { api, agent, isWatched, onChange, onNews } = options;
  const bookmark = { ...given };
  const leaving = new AbortController();
  let timeline: Timeline = { items: [] };
  let unfolded: Event[] = [];
  let position = { cursor: 0, mark: 0 };
  /** The cursor of our latest command, until the timeline has reached it. */
  let expected = 0;
  /** How things stood when the open request went out. */
  let asked = { expected, isByKey: !given.sessionId };
  let olderPageToken = "";
  /** For each page that is being fetched, the events that have come since it was asked for. */
  const loading = new Set<Event[]>();
  let connection: ConnectionStatus = "idle";
  /** The server has no session under the key, and will have none until a command makes it. */
  let isAbsent = false;

  function current(): Timeline {
    if (unfolded.length > 0) timeline = applyEvents(timeline, unfolded);
    unfolded = [];
    return timeline;
  }

  function mayExist(): boolean {
    return bookmark.sessionId !== undefined || (bookmark.isBegun === true && !isAbsent);
  }

  function isBehind(): boolean {
    return mayExist() && (position.cursor < expected || (position.cursor === 0 && isWatched() && !!bookmark.sessionId));
  }

  /** Whether something is about to happen with no help from a person. */
  function isBusy(): boolean {
    return isBehind() || timeline.run?.state === RunState.RUNNING || callsOf(timeline.items).some(waitsForPage);
  }

  function demand(): Demand {
    if (leaving.signal.aborted || !mayExist() || connection === "refused") return "none";
    // The stream opens beside a message, and not after its reply, which saves a round trip.
    if (isBusy() || options.isSending()) return "stream";
    if (!isWatched()) return "none";
    return isHidden() ? "occasional" : "stream";
  }

  function onUpdate({ snapshot, events, cursor, mark, caughtUp }: Update): void {
    const wasBehind = isBehind();
    // A log that is still short of a command that it had acknowledged has been restored, and may never get there.
    if (cursor >= expected || (caughtUp && expected === asked.expected)) expected = 0;
    const isNew = snapshot !== undefined || cursor > position.cursor;
    if (isNew) position = { cursor, mark: mark || position.mark };
    if (snapshot) {
      bookmark.sessionId ??= snapshot.id;
      [timeline, unfolded, olderPageToken] = [snapshot, [], snapshot.olderPageToken];
      loading.clear();
    }
    for (const event of isNew ? events : []) for (const list of [unfolded, ...loading]) list.push(event);
    // Streamed text waits for the next frame, and then is folded in one go.
    if (snapshot || wasBehind || events.some(({ kind }) => kind.case !== "delta" && kind.case !== "patch")) {
      current();
      onNews();
      follower.adjust();
    }
    if (isNew || wasBehind) onChange();
  }

  function setConnection(status: ConnectionStatus): void {
    if (status === "live" && connection === "reconnecting") options.onReconnected();
    connection = status;
    onChange();
  }

  const follower = createFollower({
    api,
    request() {
      const { key, sessionId, userTag } = bookmark;
      asked = { expected, isByKey: !sessionId };
      return { ...position, userTag, ...(sessionId ? { sessionId } : { sessionKey: key, agent }) };
    },
    demand,
    isQuiet: () => !isBusy() && !options.isSending(),
    // Not "invalid", which is also what Connect makes of a response that ends within a message.
    isRefusal: (error) =>
      needsCredentials(error) || (asked.isByKey ? !mayPass(error) : hasReason(error, "session-not-found")),
    onUpdate,
    onStatus: setConnection,
    onLimited: options.onLimited,
    onRefused(error) {
      // By key, a refusal is the first message's to report. That may have had its reply since.
      isAbsent = asked.isByKey;
      setConnection(asked.isByKey ? "idle" : "refused");
      if (asked.isByKey) follower.adjust();
      else options.onRefused(error);
    },
  });

  /** Looks again at whether and how to follow, without waiting out a pause or a past refusal. */
  function wake(): void {
    if (connection === "refused") connection = "idle";
    isAbsent = false;
    follower.hurry();
  }

  return {
    bookmark,
    /** Whether this page took it up before its session was known. */
    isNew: !given.sessionId,
    view: createView(),
    timeline: current,
    isBehind,
    isBusy,
    wake,
    adjust: follower.adjust,
    restart: follower.restart,
    cursor: (): number => position.cursor,
    connection: (): ConnectionStatus => connection,
    hasOlder: (): boolean => olderPageToken !== "",
    /** Aborts once the conversation has been left. */
    signal: leaving.signal,

    /** Notes that a command sent at the cursor `from` has taken effect, so that this is fetched even in a hidden tab. */
    acknowledged({ cursor = 0, sessionId }: { cursor?: number; sessionId?: string }, from: number): void {
      bookmark.sessionId ??= sessionId;
      // The log has gone back, so only a snapshot will do.
      if (cursor > 0 && cursor < from && from <= position.cursor) position = { cursor: 0, mark: 0 };
      if (cursor > position.cursor) expected = Math.max(expected, cursor);
      wake();
      onChange();
    },

    async loadOlder(): Promise<void> {
      const pageToken = olderPageToken;
      if (!pageToken) return;
      const since: Event[] = [];
      loading.add(since);
      const page = await api.retrying("listItems", { sessionId: bookmark.sessionId, pageToken }).catch((error) => {
        loading.delete(since);
        throw error;
      });
      page.items = await wholeItems(api, bookmark.sessionId ?? "", page.items);
      // A snapshot or another call may have moved the window meanwhile.
      if (!loading.delete(since) || pageToken !== olderPageToken) return;
      // The page may be older than an edit that has removed some of its items.
      const { items } = applyEvents(page, since);
      timeline = { ...current(), items: mergeItems(current().items, items) };
      olderPageToken = page.olderPageToken;
      onChange();
    },

    leave(): void {
      leaving.abort();
      follower.adjust();
    },
  };
}
