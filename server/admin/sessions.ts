import { timestampMs } from "@bufbuild/protobuf/wkt";
import type {
  ExportSessionRequest,
  FindSessionsRequest,
  WatchSessionRequest,
} from "../../gen/ts/sidecall/admin/v1/inspect_service_pb.js";
import { checkName } from "../access/identity.js";
import { streamLifeMs } from "../access/limiter.js";
import { cluesOfQuery } from "../commands/clues.js";
import { pageOfListings } from "../commands/sessions.js";
import { exportLines } from "../replay/export.js";
import { createRecordReader, recordParts } from "../replay/records.js";
import { heartbeatMs } from "../runtime/feed.js";
import { pageBytes } from "../runtime/log-reader.js";
import { contentBytes, groupsOf } from "../sizes.js";
import type { Clue } from "../store/search.js";
import { termOfFact } from "../store/search-terms.js";
import type { StoredEntry } from "../store/store.js";
import { waitForTurn } from "../turns.js";
import { type Admin, reach, reachedSession } from "./admin.js";

const recordsInMessage = 500;

export async function findSessions(admin: Admin, request: FindSessionsRequest) {
  const { tenantId, agent, userId, state, tool, otherTool, failedTool, failedRun, errorId, usedModel } = request;
  for (const [field, name] of Object.entries({ tenant_id: tenantId ?? "", agent, user_id: userId })) {
    checkName(field, name);
  }
  const filter = {
    tenantId: reach(admin, tenantId),
    agents: agent ? [agent] : undefined,
    userId: userId || undefined,
    runState: state || undefined,
    clues: cluesOf(request),
    // A subagent's steps, calls and failures are in its own session.
    withChildren: [tool, otherTool, failedTool, failedRun, errorId, usedModel].some(Boolean),
  };
  const { listings, nextPageToken } = await pageOfListings(admin.runtime.store, filter, request);
  const sessions = listings.map(({ summary, userId, tenantId, rating, handoffState }) => ({
    summary,
    userId,
    tenantId,
    rating,
    handoffState,
  }));
  return { sessions, nextPageToken, stillIndexing: (await admin.runtime.store.unindexedSessions(1)).length > 0 };
}

function cluesOf(request: FindSessionsRequest): Clue[] {
  const { query, tool, otherTool, failedTool, failedRun, errorId, usedModel, rating, startTime, endTime } = request;
  const period = { since: startTime && timestampMs(startTime), before: endTime && timestampMs(endTime) };
  const facts = [
    errorId && termOfFact("error", errorId.trim().toLowerCase()),
    failedTool && termOfFact("failedTool", tool),
    tool && !failedTool && termOfFact("tool", tool),
    otherTool && termOfFact(failedTool ? "failedOtherTool" : "otherTool"),
    failedRun && termOfFact("failedRun"),
    usedModel && termOfFact("step"),
    rating && termOfFact("rating", rating),
  ];
  return [
    ...facts.flatMap((text) => (text ? [{ term: { text, isPrefix: false }, ...period }] : [])),
    ...cluesOfQuery(query),
    // A title has the time 0, and is no activity.
    ...(startTime || endTime ? [{ ...period, since: Math.max(1, period.since ?? 0) }] : []),
  ];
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
      const rest: StoredEntry[] = entries;
      do {
        const groups = [...groupsOf(takeSome(rest).map(read).flatMap(recordParts), contentBytes)];
        for (const records of groups.slice(0, -1)) yield { records, caughtUp: false };
        yield { records: groups.at(-1) ?? [], caughtUp: rest.length === 0 };
        if (rest.length > 0) await waitForTurn({ userId: admin.keyId });
      } while (rest.length > 0 && !feed.hasEnded);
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

/** Takes about a message's worth from the front. */
function takeSome(entries: StoredEntry[]): StoredEntry[] {
  let [count, bytes] = [0, 0];
  for (; count < Math.min(entries.length, recordsInMessage) && bytes < pageBytes; count++) {
    bytes += entries[count]?.bytes.length ?? 0;
  }
  return entries.splice(0, count);
}

export async function* exportSession(admin: Admin, { sessionId }: ExportSessionRequest) {
  await reachedSession(admin, sessionId);
  for await (const line of exportLines(admin.runtime.store, sessionId)) yield { line };
}
