import { create, fromBinary, fromJsonString, type MessageInitShape } from "@bufbuild/protobuf";
import { Code } from "@connectrpc/connect";
import {
  type ExportFile,
  type ExportLine,
  ExportLineSchema,
  type LogRecord,
} from "../../gen/ts/sidecall/admin/v1/record_pb.js";
import { SetupSchema } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import { printable, textFromExportLine } from "../../sdk/printable.js";
import { isSessionId } from "../access/identity.js";
import { quoted } from "../commands/checks.js";
import { attachmentsOf } from "../models/history.js";
import { Refusal } from "../refusal.js";
import type { Store } from "../store/store.js";
import { type ReadOptions, readRecords, recordParts } from "./records.js";

const fileLineBytes = 256 * 1024;

export interface Recording {
  sessionId: string;
  records: LogRecord[];
  files: ExportFile[];
}

export async function* exportLines(store: Store, sessionId: string, options?: ReadOptions): AsyncGenerator<ExportLine> {
  const line = (kind: MessageInitShape<typeof ExportLineSchema>["kind"]) => create(ExportLineSchema, { kind });
  const records = isSessionId(sessionId) ? (await readRecords(store, sessionId, options)).flatMap(recordParts) : [];
  if (records.length === 0) throw new Refusal(`There is no session ${quoted(sessionId)}.`, Code.NotFound);
  yield line({ case: "header", value: { sessionId, recordCount: records.length } });
  const written = new Set<string>();
  const isNew = (key: string): boolean => !written.has(key) && Boolean(written.add(key));
  for (const record of records) {
    const hash = record.step?.setupHash;
    if (hash && isNew(hash.join())) {
      yield line({ case: "setup", value: { hash, ...(await readSetup(store, sessionId, hash)) } });
    }
    const attachments = record.events.flatMap(({ kind }) => (kind.case === "item" ? attachmentsOf(kind.value) : []));
    for (const attachment of attachments.filter(({ id }) => isNew(id))) {
      const data = (await store.readAttachment(sessionId, attachment.id)) ?? new Uint8Array();
      for (let offset = 0; offset < data.length; offset += fileLineBytes) {
        yield line({
          case: "file",
          value: { attachment, offset, data: data.subarray(offset, offset + fileLineBytes) },
        });
      }
    }
    yield line({ case: "record", value: record });
  }
}

export async function exportText(store: Store, sessionId: string, options?: ReadOptions): Promise<string> {
  let text = "";
  for await (const line of exportLines(store, sessionId, options)) text += textFromExportLine(line);
  return text;
}

export async function readSetup(store: Store, sessionId: string, hash: Uint8Array) {
  const bytes = await store.findSetup(sessionId, hash);
  if (!bytes) throw new Refusal("The session has been deleted.", Code.NotFound);
  const { instructions, toolsJson } = fromBinary(SetupSchema, bytes);
  return { instructions, toolsJson };
}

/** One session's lines, out of a file that may hold several. */
export interface ExportText {
  sessionId: string;
  text: string;
  firstLine: number;
}

/** Cuts before each header. Nothing else is parsed yet, so that a damaged line spoils only its own session. */
export function splitExports(whole: string): ExportText[] {
  const lines = whole.split("\n");
  const firstWritten = lines.findIndex((line) => line.trim());
  const starts = lines.flatMap((line, index) => (index > firstWritten && /^\s*\{\s*"header"/.test(line) ? index : []));
  return [0, ...starts].map((start, index) => {
    const text = lines.slice(start, starts[index]).join("\n");
    return { sessionId: /\b[0-9a-f]{32}\b/.exec(text)?.[0] ?? `${start + 1}`, text, firstLine: start + 1 };
  });
}

export function parseExport(text: string, firstLine = 1): Recording {
  const kinds = text.split("\n").flatMap((line, index) => {
    try {
      return line.trim() ? fromJsonString(ExportLineSchema, line.trim(), { ignoreUnknownFields: true }).kind : [];
    } catch (cause) {
      const why = printable((cause as Error).message);
      throw new Error(`Line ${firstLine + index} is not a line of an exported session: ${why}`, { cause });
    }
  });
  if (kinds.filter((kind) => kind.case === "header").length > 1) {
    throw new Error(
      "This holds several sessions. `sidecall replay` takes such a file, and `replay()` takes one session.",
    );
  }
  if (kinds[0]?.case !== "header") throw new Error("This is not an exported session. Make one with `sidecall export`.");
  const { sessionId, recordCount } = kinds[0].value;
  const records = kinds.flatMap((kind) => (kind.case === "record" ? kind.value : []));
  if (records.length !== recordCount || !records[0]?.owner) {
    throw new Error(`The export is not whole: it has ${records.length} of its ${recordCount} records.`);
  }
  return { sessionId, records, files: joined(kinds.flatMap((kind) => (kind.case === "file" ? kind.value : []))) };
}

function joined(parts: ExportFile[]): ExportFile[] {
  return parts
    .filter(({ offset }) => offset === 0)
    .map((first) => {
      const own = parts.filter(({ attachment }) => attachment?.id === first.attachment?.id);
      return { ...first, data: Buffer.concat(own.map(({ data }) => data)) };
    });
}
