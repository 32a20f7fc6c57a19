import type {
  ExportSessionRequest,
  FindSessionsRequest,
  WatchSessionRequest,
} from "../../gen/ts/sidecall/admin/v1/inspect_service_pb.js";
import { checkName } from "../access/identity.js";
import { streamLifeMs } from "../access/limiter.js";
import { pageOfListings } from "../commands/sessions.js";
import { exportLines } from "../replay/export.js";
import { createRecordReader } from "../replay/records.js";
import { heartbeatMs } from "../runtime/feed.js";
import type { StoredEntry } from "../store/store.js";
import { type Admin, reach, reachedSession } from "./admin.js";

const recordsInMessage = 500;

export async function findSessions(admin: Admin, request: FindSessionsRequest) {
  const { tenantId, agent, userId, state, rating } = request;
  for (const [field, name] of Object.entries({ tenant_id: tenantId ?? "", agent, user_id: userId })) {
    checkName(field, name);
  }
  const filter = {
    tenantId: reach(admin, tenantId),
    agents: agent ? [agent] : undefined,
    userId: userId || undefined,
    runState: state || undefined,
    rating: rating || undefined,
  };
  const { listings, nextPageToken } = await pageOfListings(admin.runtime.store, filter, request);
  const sessions = listings.map(({ summary, userId, tenantId, rating }) => ({ summary, userId, tenantId, rating }));
  return { sessions, nextPageToken };
}

export async function* watchSession(admin: Admin, { sessionId }: WatchSessionRequest, signal: AbortSignal) {
  const { store, feeds, whenRevoked } = admin.runtime;
  await reachedSession(admin, sessionId);
  const endTime = admin.runtime.clock.elapsed() + streamLifeMs;
  const feed = await feeds.open(sessionId, signal);
  const unwatch = whenRevoked(admin.keyId, feed.close);
  const read = createRecordReader();
  try {
    // If the log is compacted past the cursor, the stream ends, and the caller starts again.
    let entries: StoredEntry[] | undefined = await store.allEntries(sessionId);
    for (let cursor = 0; entries && !feed.hasEnded && admin.runtime.clock.elapsed() < endTime; ) {
      cursor = entries.at(-1)?.cursor ?? cursor;
      do {
        const records = entries.splice(0, recordsInMessage).map(read);
        yield { records, caughtUp: entries.length === 0 };
      } while (entries.length > 0 && !feed.hasEnded);
      // Brings the feed up to the cursor, which another server's commit may have put ahead of it.
      await admin.runtime.journal.read(sessionId);
      await feed.next({ cursor }, false, heartbeatMs);
      entries = feed.hasEnded ? undefined : await store.entriesAfter(sessionId, cursor);
    }
  } finally {
    unwatch();
    feed.close();
  }
}

export async function* exportSession(admin: Admin, { sessionId }: ExportSessionRequest) {
  await reachedSession(admin, sessionId);
  for await (const line of exportLines(admin.runtime.store, sessionId)) yield { line };
}
