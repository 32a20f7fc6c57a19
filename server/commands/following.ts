import type { Update } from "../../gen/ts/sidecall/v1/event_pb.js";
import { RunState } from "../../gen/ts/sidecall/v1/session_pb.js";
import type { PollRequest, SubscribeRequest } from "../../gen/ts/sidecall/v1/session_service_pb.js";
import { checkUserTag, ownedSession } from "../access/identity.js";
import { streamLifeMs } from "../access/limiter.js";
import type { Timer } from "../clock.js";
import { type Feed, heartbeatMs, type Position } from "../runtime/feed.js";
import { attend } from "../runtime/presence.js";
import { abridgedUpdate, updateParts } from "../runtime/update-parts.js";
import { waitForTurn } from "../turns.js";
import type { Caller, Runtime } from "./command.js";
import { safeError } from "./safe-error.js";
import { findByKey } from "./session-keys.js";

/** WebKit can hold back the last bytes of a stream that goes quiet, until more arrive. */
const afterBurstMs = 250;
/** How long a reader who gives a key waits for the first message to create the session. */
const creationMs = 2_000;
/**
 * A client that follows an answer by polling may ask 20 times a second. So such a poll pays only for the entries that
 * were waiting for it, and nothing if it had to wait itself.
 */
const entriesPerCommand = 16;
/** A page that polls counts as connected for this long after each answer. */
const betweenPollsMs = 2_000;

export async function poll(runtime: Runtime, caller: Caller, request: PollRequest) {
  const { feed, state, adjust } = await follow(runtime, caller, request, betweenPollsMs);
  try {
    const update = await feed.next(request, request.wholeItems, request.wait ? heartbeatMs : 0);
    const behind = state.cursor - request.cursor;
    const isLive = behind === 0 || state.run?.state === RunState.RUNNING;
    const keepsUp = request.wait && isLive && update.events.length > 0 && behind < entriesPerCommand;
    if (keepsUp) void adjust(Math.max(0, behind) / entriesPerCommand - 1);
    return { update: { ...abridgedUpdate(update), caughtUp: true } };
  } finally {
    feed.close();
  }
}

export async function* subscribe(runtime: Runtime, caller: Caller, request: SubscribeRequest): AsyncGenerator<Update> {
  let feed: Feed | undefined;
  let life: Timer | undefined;
  try {
    checkUserTag(caller.user, request.userTag);
    ({ feed } = await follow(runtime, caller, request));
    // By a timer, since a reader who has stopped never comes back to this loop.
    life = runtime.clock.after(streamLifeMs, feed.close).unref();
    let position: Position = request;
    for (let waitMs = 0; !feed.hasEnded; ) {
      const update = await feed.next(position, request.wholeItems, waitMs);
      update.caughtUp = waitMs === 0;
      const { cursor, mark } = update;
      // Most updates are deltas, which need not pay for it.
      if (mark === position.mark && !update.snapshot) update.mark = 0;
      position = { cursor, mark };
      waitMs = update.events.length > 0 || update.snapshot ? afterBurstMs : heartbeatMs;
      if (update.snapshot) yield* inTurns(caller, updateParts(update));
      else yield update;
    }
  } catch (error) {
    // A reader that goes away is thrown into the generator, and is no fault.
    if (!caller.signal.aborted) throw safeError(error, runtime.report);
  } finally {
    life?.cancel();
    feed?.close();
  }
}

/** Each part of a large snapshot takes as long to encode as the first, which has had its turn. */
async function* inTurns({ user }: Caller, parts: Update[]): AsyncGenerator<Update> {
  for (const [index, part] of parts.entries()) {
    if (index > 0) await waitForTurn(user);
    yield part;
  }
}

/** A feed that counts as a command and as an open stream, and ends with the caller's key. */
async function follow(runtime: Runtime, caller: Caller, request: SubscribeRequest | PollRequest, lingerMs = 0) {
  const { user, signal } = caller;
  const sessionId = request.sessionId || (request.sessionKey && (await awaitedSessionId(runtime, caller, request)));
  const state = await ownedSession(runtime.journal, sessionId, user);
  const adjust = await runtime.limiter.take("commandsPerMinute", user);
  const release = await runtime.limiter.openStream(user);
  let unwatch: (() => void) | undefined;
  const leave = user.trusted ? undefined : attend(runtime, sessionId);
  const feed = await runtime.feeds.open(sessionId, signal, () => {
    leave?.(signal.aborted ? 0 : lingerMs);
    unwatch?.();
    release();
  });
  if (user.keyId && !feed.hasEnded) unwatch = runtime.whenRevoked(user.keyId, feed.close);
  return { feed, state, adjust };
}

async function awaitedSessionId(runtime: Runtime, caller: Caller, request: SubscribeRequest | PollRequest) {
  const { sessionId } = findByKey(runtime, caller.user, request.agent, request.sessionKey);
  const feed = await runtime.feeds.open(sessionId, caller.signal);
  await feed.whenCreated(creationMs).finally(feed.close);
  return sessionId;
}
