import { Code, ConnectError } from "@connectrpc/connect";
import {
  applyEvents,
  type FindSessionsRequest,
  ItemState,
  type LogRecord,
  textFromExportLine,
} from "sidecall/protocol";
import { inspect } from "./api.js";

export interface Exported {
  sessionId: string;
  title: string;
  text: Blob;
  /** The first tool whose masked call will stop a replay. */
  maskedTool: string | undefined;
  childIds: string[];
}

/** `sidecall replay` reads a file whole. */
const maxSessions = 1_000;
const maxBytes = 200_000_000;
/** A browser has six connections to a server on HTTP/1.1. */
const atOnce = 3;

export async function exportSession(sessionId: string, signal?: AbortSignal): Promise<Exported> {
  const lines: string[] = [];
  const records: LogRecord[] = [];
  for await (const { line } of inspect.exportSession({ sessionId }, { signal })) {
    if (line) lines.push(textFromExportLine(line));
    if (line?.kind.case === "record") records.push(line.kind.value);
  }
  const masked = new Set(records.flatMap(({ notes }) => notes.flatMap((note) => (note.masked ? note.itemId : []))));
  const { items, title = "" } = applyEvents(
    { items: [] },
    records.flatMap(({ events }) => events),
  );
  // A replay needs the payloads of only those calls that this session's own model made, and that were taken.
  const [maskedTool] = items.flatMap(({ id, stepId, state, posted, content }) => {
    const isTaken = stepId > 0 && state === ItemState.COMPLETE && !posted;
    return isTaken && masked.has(id) && content.case === "toolCall" && !content.value.runByProvider
      ? content.value.name
      : [];
  });
  const childIds = [...new Set(items.flatMap(({ child }) => child?.sessionId ?? []))];
  return { sessionId, title, text: new Blob(lines), maskedTool, childIds };
}

export interface Batch {
  sessions: Exported[];
  /** How many were deleted between the search and their export. */
  goneCount: number;
  /** More sessions match than one file may hold. */
  isCut: boolean;
}

/** The sessions that match, newest first, and then those of their subagents. */
export async function exportMatching(
  request: FindSessionsRequest,
  signal: AbortSignal,
  onProgress: (done: number, total: number) => void,
): Promise<Batch> {
  const ids = new Set<string>();
  let pageToken = "";
  do {
    const page = await inspect.findSessions({ ...request, pageSize: 200, pageToken }, { signal });
    for (const { summary } of page.sessions) if (summary) ids.add(summary.id);
    pageToken = page.nextPageToken;
  } while (pageToken && ids.size < maxSessions);

  const sessions: Exported[] = [];
  let [done, bytes] = [0, 0];
  while (done < ids.size && bytes < maxBytes) {
    onProgress(done, ids.size);
    const some = [...ids].slice(done, done + atOnce);
    for (const each of await Promise.all(some.map((id) => exportSession(id, signal).catch(unlessGone)))) {
      if (!each) continue;
      sessions.push(each);
      bytes += each.text.size;
      for (const id of each.childIds) ids.add(id);
    }
    done += some.length;
  }
  return { sessions, goneCount: done - sessions.length, isCut: pageToken !== "" || done < ids.size };
}

function unlessGone(error: unknown): undefined {
  if (ConnectError.from(error).code !== Code.NotFound) throw error;
}
