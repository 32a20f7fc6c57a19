import { decode } from "../decode.js";

export function decodeText(name: string | URL, bytes: Uint8Array): string {
  const text = decode(bytes);
  if (text === undefined) throw new Error(`${name} is not text in UTF-8. Save it as that.`);
  return text;
}

/** Text from users and models must not steer a terminal. */
export function printable(text: string): string {
  return text.replace(
    /(?![\n\t])[\p{Cc}\p{Bidi_Control}]/gu,
    (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}
