import type { Event, Update } from "../../gen/ts/sidecall/v1/event_pb.js";
import * as wire from "../../gen/ts/sidecall/v1/session_service_enums.js";
import { callsOf, waitsForPage } from "../timeline/calls.js";
import { applyEvents, mergeItems, type Timeline } from "../timeline/reducer.js";
import type { Api } from "./api.js";
import { createFollower, type Demand, type FollowerOptions } from "./follower.js";
import { isHidden } from "./platform.js";
import type { ConnectionStatus } from "./state.js";
import type { ToolRunner } from "./tool-runner.js";
import { createView } from "./view.js";

export interface ConversationId {
  /** Made by the client. It names the session until the server has given its id. */
  key: string;
  sessionId: string | undefined;
}

export interface ConversationOptions extends ConversationId {
  api: Api;
  runner: ToolRunner;
  /** Whether anything is showing the conversation. If not, it is followed only while its run is working. */
  isWatched(): boolean;
  onChange(): void;
  onRefused(error: unknown): void;
  onLimited: FollowerOptions["onLimited"];
}

/** The client's copy of one session. A new conversation is a new object, so nothing crosses between them. */
export type Conversation = ReturnType<typeof createConversation>;

export function createConversation({ api, runner, isWatched, onChange, onRefused, ...options }: ConversationOptions) {
  let sessionId = options.sessionId;
  let timeline: Timeline = { items: [] };
  let unfolded: Event[] = [];
  let cursor = 0;
  /** The cursor of our latest command. */
  let expected = 0;
  let olderPageToken = "";
  let connection: ConnectionStatus = "idle";
  const leaving = new AbortController();

  function current(): Timeline {
    if (unfolded.length > 0) timeline = applyEvents(timeline, unfolded);
    unfolded = [];
    return timeline;
  }

  function isBehind(): boolean {
    return cursor < expected || (cursor === 0 && sessionId !== undefined && isWatched());
  }

  /** Whether something is about to happen with no help from a person. */
  function isBusy(): boolean {
    return isBehind() || timeline.run?.state === wire.RUN_STATE_RUNNING || callsOf(timeline.items).some(waitsForPage);
  }

  function demand(): Demand {
    if (leaving.signal.aborted || !sessionId || connection === "refused") return "none";
    if (isBusy()) return "stream";
    if (!isWatched()) return "none";
    return isHidden() ? "glance" : "stream";
  }

  function onUpdate({ snapshot, events, cursor: end }: Update): void {
    if (!sessionId || (!snapshot && end <= cursor)) return;
    const wasBehind = isBehind();
    // A database that has been restored may never reach the cursors that it once gave.
    if (end < cursor) expected = 0;
    cursor = end;
    if (snapshot) {
      timeline = snapshot;
      unfolded = [];
      olderPageToken = snapshot.olderPageToken;
    }
    for (const event of events) unfolded.push(event);
    // Streamed text waits for the next frame, and then is folded in one go. The rest may start a tool.
    if (snapshot || wasBehind || events.some(({ kind }) => kind.case !== "delta" && kind.case !== "patch")) {
      runner.sync(sessionId, current(), cursor);
      follower.adjust();
    }
    onChange();
  }

  function setConnection(status: ConnectionStatus): void {
    connection = status;
    onChange();
  }

  const follower = createFollower({
    api,
    position: () => ({ sessionId: sessionId ?? "", cursor }),
    demand,
    onUpdate,
    onStatus: setConnection,
    onLimited: options.onLimited,
    onRefused(error) {
      setConnection("refused");
      onRefused(error);
    },
  });

  return {
    key: options.key,
    view: createView(),
    timeline: current,
    isBusy,
    sessionId: (): string | undefined => sessionId,
    cursor: (): number => cursor,
    connection: (): ConnectionStatus => connection,
    hasOlder: (): boolean => olderPageToken !== "",

    /** Looks again at whether and how to follow, without waiting out a pause or a past refusal. */
    wake(): void {
      if (connection === "refused") connection = "idle";
      follower.hurry();
      runner.forgetFailures();
      if (sessionId && !leaving.signal.aborted) runner.sync(sessionId, current(), cursor);
    },

    /** Notes that a command sent at the cursor `from` has taken effect, so that this is fetched even in a hidden tab. */
    acknowledged(response: { cursor: number; sessionId?: string }, from: number): void {
      sessionId ??= response.sessionId;
      // The log has gone back, so only a snapshot will do.
      if (response.cursor > 0 && response.cursor < from && from <= cursor) cursor = expected = 0;
      expected = Math.max(expected, response.cursor);
      this.wake();
      onChange();
    },

    async loadOlder(): Promise<void> {
      const pageToken = olderPageToken;
      if (!pageToken) return;
      const page = await api.retrying((stub, call) => stub.listItems({ sessionId, pageToken }, call));
      // A snapshot or another call may have moved the window meanwhile.
      if (pageToken !== olderPageToken) return;
      timeline = { ...current(), items: mergeItems(current().items, page.items) };
      olderPageToken = page.olderPageToken;
      onChange();
    },

    leave(): void {
      leaving.abort();
      runner.leave();
      follower.adjust();
    },

    // The embed ends here.
    /** Aborts once the conversation has been left. */
    signal: leaving.signal,
  };
}
