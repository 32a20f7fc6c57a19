import { create, fromBinary } from "@bufbuild/protobuf";
import { timestampFromMs } from "@bufbuild/protobuf/wkt";
import { type LogRecord, LogRecordSchema } from "../../gen/ts/sidecall/admin/v1/record_pb.js";
import { type Entry, EntrySchema, type ScheduledPost, type StepReport } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import { usageOf } from "../engine/usage.js";
import { cutsOf } from "../models/cuts.js";
import { paced } from "../pace.js";
import { eventParts } from "../runtime/parts.js";
import { contentBytes, fitsIn, groupsOf } from "../sizes.js";
import type { Store, StoredEntry } from "../store/store.js";
import { createMask } from "./mask.js";

export interface ReadOptions {
  /** Keeps sensitive tools' payloads, which are otherwise masked. */
  unmasked?: boolean;
}

export async function readRecords(store: Store, sessionId: string, options?: ReadOptions): Promise<LogRecord[]> {
  const read = createRecordReader(options);
  const records: LogRecord[] = [];
  for (const entry of await store.allEntries(sessionId)) records.push(await paced(() => read(entry)));
  return records;
}

/** Turns stored entries into what may leave the server. It must be given one session's, from the first on. */
export function createRecordReader({ unmasked }: ReadOptions = {}): (stored: StoredEntry) => LogRecord {
  const mask = unmasked ? () => [] : createMask();
  return ({ cursor, bytes }) => {
    const entry = fromBinary(EntrySchema, bytes);
    return recordOf(cursor, entry, mask(entry));
  };
}

/** Records at the same cursor, each of which fits in a message, and which together say what this one does. */
export function recordParts(record: LogRecord): LogRecord[] {
  if (fitsIn(contentBytes, record)) return [record];
  const { cursor, time, owner, manifest, recap, events, notes, step, unfinishedStep, helperCall, modelFailure } =
    record;
  const { scheduledPost, deliveredThrough } = record;
  const parts = [
    ...(owner || manifest || recap ? [{ owner, manifest, recap }] : []),
    ...[...groupsOf(events.flatMap(eventParts), contentBytes)].map((events) => ({ events })),
    ...[...groupsOf(notes, contentBytes)].map((notes) => ({ notes })),
    ...(step || unfinishedStep || helperCall ? [{ step, unfinishedStep, helperCall }] : []),
    ...(modelFailure ? [{ modelFailure }] : []),
    ...(scheduledPost || deliveredThrough ? [{ scheduledPost, deliveredThrough }] : []),
  ];
  return parts.map((part) => create(LogRecordSchema, { cursor, time, ...part }));
}

// Each field is named, so that leases and providers' metadata stay behind.
function recordOf(cursor: number, entry: Entry, maskedIds: number[]) {
  const { time, events, details, identity, page, recap, step, unfinishedStep, helperCall, modelFailure } = entry;
  const noted = details
    .filter(
      (each) =>
        each.result ||
        each.afterStepId ||
        each.pageChange ||
        each.receipt ||
        each.remoteStep?.stateJson ||
        each.widgetVersions.length > 0,
    )
    .map(({ itemId }) => itemId);
  return create(LogRecordSchema, {
    cursor,
    time: timestampFromMs(time),
    events,
    notes: [...new Set([...noted, ...maskedIds])].map((itemId) => {
      const { remoteStep, result, afterStepId, pageChange, receipt, widgetVersions } =
        details.find((each) => each.itemId === itemId) ?? {};
      return {
        itemId,
        result,
        afterStepId,
        pageChange,
        receipt,
        widgetVersions,
        remoteStateJson: remoteStep?.stateJson,
        masked: maskedIds.includes(itemId),
      };
    }),
    owner: identity && {
      agent: identity.agent,
      userId: identity.userId,
      tenantId: identity.tenantId,
      claimsJson: identity.claimsJson,
      parentSessionId: identity.parent?.sessionId,
    },
    manifest: page?.manifest,
    recap,
    step: step && stepOf(step),
    helperCall: helperCall && stepOf(helperCall),
    unfinishedStep: unfinishedStep && stepOf(unfinishedStep),
    modelFailure,
    scheduledPost: entry.scheduledPost && pendingPostOf(entry.scheduledPost),
    deliveredThrough: entry.deliveredThrough ? timestampFromMs(entry.deliveredThrough) : undefined,
  });
}

function pendingPostOf({ deliverTime, items, run }: ScheduledPost) {
  return { deliverTime: timestampFromMs(deliverTime), items, run };
}

function stepOf(step: StepReport) {
  const { stepId: id, provider, modelId, purpose, setupHash, promptStartId } = step;
  return { id, provider, modelId, purpose, usage: usageOf(step), setupHash, promptStartId, ...cutsOf(step) };
}
