import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";

/** Reads UTF-8, or what a byte order mark says, as editors and PowerShell write them. Undefined for anything else. */
export function decode(bytes: Uint8Array, { isCut = false } = {}): string | undefined {
  try {
    return new TextDecoder(getBOMEncoding(bytes) ?? "utf-8", { fatal: true }).decode(bytes, { stream: isCut });
  } catch {
    return undefined;
  }
}
