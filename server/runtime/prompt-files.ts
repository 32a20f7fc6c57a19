import { getHeapStatistics } from "node:v8";
import type { Attachment } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import * as limits from "../../sdk/contract/limits.js";
import { Budget } from "../budget.js";
import { filesOf, type HistoryItem } from "../models/history.js";
import { lengthOf } from "../sizes.js";
import type { Store } from "../store/store.js";
import type { Job } from "./job.js";

/** A prompt of up to this size does not wait for room, however many there are. */
const smallPromptBytes = 1024 * 1024;

/**
 * Large prompts, for as long as their requests last. A provider's package keeps a file in base64 and again in the
 * request's body, and so takes several times its size. One for the process, as the heap is.
 */
const prompts = new Budget(Math.min(getHeapStatistics().heap_size_limit / 16, 2 ** 28), limits.messageAttachmentBytes);

/** Waits for room for the prompt, and holds that room while `use` has its files. */
export async function withFiles<Result>(
  { signal, store, state, context }: Job,
  history: readonly HistoryItem[],
  refusedIds: readonly string[],
  use: (files: ReadonlyMap<string, Uint8Array>) => Promise<Result>,
): Promise<Result> {
  const files = filesIn(history, refusedIds);
  const bytes = files.reduce((sum, { size }) => sum + size, lengthOf(history));
  const room = bytes > smallPromptBytes ? await prompts.take(context.user, bytes, signal) : undefined;
  try {
    return await use(await loadFiles(store, state.id, files));
  } finally {
    room?.release();
  }
}

/**
 * The attachments whose bytes go in the prompt. If they do not all fit, the older ones are left out. Those that the
 * model has refused get only the room that is left, for a fallback.
 */
export function filesIn(history: readonly HistoryItem[], refusedIds: readonly string[]): Attachment[] {
  const rankOf = ({ id }: Attachment): number => Number(refusedIds.includes(id));
  const newestFirst = history.toReversed().flatMap(filesOf);
  const files = new Map<string, Attachment>();
  let room: number = limits.messageAttachmentBytes;
  for (const file of newestFirst.sort((one, other) => rankOf(one) - rankOf(other))) {
    if (file.size > room || files.has(file.id)) continue;
    room -= file.size;
    files.set(file.id, file);
  }
  return [...files.values()];
}

export async function loadFiles(store: Store, sessionId: string, attachments: readonly Attachment[]) {
  const files = new Map<string, Uint8Array>();
  for (const { id } of attachments) {
    const data = await store.readAttachment(sessionId, id);
    if (data) files.set(id, data);
  }
  return files;
}
