import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";

/** A redirect in Windows PowerShell writes UTF-16, and some editors add a byte-order mark. */
export function decodeText(name: string | URL, bytes: Uint8Array): string {
  try {
    return new TextDecoder(getBOMEncoding(bytes) ?? "utf-8", { fatal: true }).decode(bytes);
  } catch (cause) {
    throw new Error(`${name} is not text in UTF-8. Save it as that.`, { cause });
  }
}

/** Text from users and models must not steer a terminal. */
export function printable(text: string): string {
  return text.replace(
    /(?![\n\t])[\p{Cc}\p{Bidi_Control}]/gu,
    (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}
