import { toJsonString } from "@bufbuild/protobuf";
import { type ExportLine, ExportLineSchema } from "../gen/ts/sidecall/admin/v1/record_pb.js";

/** Text from users and models must not steer a terminal. */
export function printable(text: string): string {
  return text.replace(
    /(?![\n\t])[\p{Cc}\p{Bidi_Control}]/gu,
    (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** One line of an export's file, with its line ending. */
export function textFromExportLine(line: ExportLine): string {
  // JSON leaves some controls as they are, and reads these escapes as the same text.
  return `${printable(toJsonString(ExportLineSchema, line))}\n`;
}
