import { decode } from "../../sdk/files/decode.js";

export function decodeText(name: string | URL, bytes: Uint8Array): string {
  const text = decode(bytes);
  if (text === undefined) throw new Error(`${name} is not text in UTF-8. Save it as that.`);
  return text;
}
