import type { Update } from "../../gen/ts/sidecall/v1/event_pb.js";
import type { PollRequest, SubscribeRequest } from "../../gen/ts/sidecall/v1/session_service_pb.js";
import { ownedSession } from "../access/identity.js";
import { streamLifeMs } from "../access/limiter.js";
import { type Feed, heartbeatMs } from "../runtime/feed.js";
import type { Caller, Runtime } from "./command.js";
import { safeError } from "./errors.js";

/** WebKit can hold back the last bytes of a stream that goes quiet, until more arrive. */
const afterBurstMs = 250;

export async function poll(runtime: Runtime, caller: Caller, { sessionId, cursor, wholeItems, wait }: PollRequest) {
  const feed = await follow(runtime, caller, sessionId);
  try {
    return { update: { ...(await feed.next(cursor, wholeItems, wait ? heartbeatMs : 0)), caughtUp: true } };
  } finally {
    feed.close();
  }
}

export async function* subscribe(
  runtime: Runtime,
  caller: Caller,
  { sessionId, cursor, wholeItems }: SubscribeRequest,
): AsyncGenerator<Update> {
  const endTime = performance.now() + streamLifeMs;
  let feed: Feed | undefined;
  try {
    feed = await follow(runtime, caller, sessionId);
    for (let waitMs = 0; !feed.hasEnded && performance.now() < endTime; ) {
      const update = await feed.next(cursor, wholeItems, waitMs);
      update.caughtUp = waitMs === 0;
      cursor = update.cursor;
      waitMs = update.events.length > 0 || update.snapshot ? afterBurstMs : heartbeatMs;
      yield update;
    }
  } catch (error) {
    // A reader that goes away is thrown into the generator, and is no fault.
    if (!caller.signal.aborted) throw safeError(error, runtime.report);
  } finally {
    feed?.close();
  }
}

/** A feed that counts as an open stream, and ends with the caller's key. */
async function follow(runtime: Runtime, { user, signal }: Caller, sessionId: string): Promise<Feed> {
  await ownedSession(runtime.journal, sessionId, user);
  const adjust = await runtime.limiter.take("openStreams", user);
  let unwatch: (() => void) | undefined;
  const feed = await runtime.feeds.open(sessionId, signal, () => {
    unwatch?.();
    void adjust(-1);
  });
  if (user.keyId && !feed.hasEnded) unwatch = runtime.whenRevoked(user.keyId, feed.close);
  return feed;
}
