import type { MarkReadRequest, PollSessionsRequest } from "../../gen/ts/sidecall/v1/unread_pb.js";
import { ownedSession } from "../access/identity.js";
import * as unread from "../engine/unread.js";
import { versionOf } from "../runtime/live-lists.js";
import { defaultPageSize } from "../runtime/reads.js";
import { type Caller, type Runtime, runCommand } from "./command.js";
import { ownListings } from "./sessions.js";

const maxUnread = 100;

export async function pollSessions(runtime: Runtime, { user, signal }: Caller, request: PollSessionsRequest) {
  const { store, limiter, lists } = runtime;
  const filter = ownListings(user, request.agent);
  let charge: Promise<unknown> | undefined;
  return lists.whenChanged(filter, request.version, { signal, keyId: user.keyId }, async () => {
    const newest = await store.findListings(filter, defaultPageSize);
    // A stranger who has no session must not even leave a count behind, nor hold a connection.
    if (newest.length === 0) return { version: "", unread: [] };
    charge ??= limiter.take("commandsPerMinute", user);
    await charge;
    const isAll = newest.length < defaultPageSize;
    const found = isAll ? newest : await store.findListings({ ...filter, onlyUnread: true }, maxUnread);
    const unread = found.flatMap(({ sessionId, unreadCursor: cursor }) => (cursor ? { sessionId, cursor } : []));
    return { version: versionOf([newest, unread]), unread };
  });
}

export async function markRead(runtime: Runtime, caller: Caller, { sessionId, cursor }: MarkReadRequest) {
  const state = await ownedSession(runtime.journal, sessionId, caller.user);
  await runCommand(runtime, caller, state, {}, async () => (change) => unread.markRead(change, cursor || state.cursor));
  return {};
}
