import { filetypemime } from "magic-bytes.js";
import { decode } from "../decode.js";
import { InvalidValue } from "../refusal.js";

export type FileContent = { kind: "image" | "pdf"; mediaType: string } | { kind: "text"; text: string };

const imageTypes = ["image/png", "image/jpeg", "image/gif", "image/webp"];

/** Says what a file is from its bytes, since its name and the browser's word may both be wrong. */
export function readFile(name: string, data: Uint8Array): FileContent {
  if (data.length === 0) throw new InvalidValue(`${name} is empty.`);
  const types = filetypemime(data.subarray(0, 100));
  const mediaType = imageTypes.find((type) => types.includes(type));
  if (mediaType) return { kind: "image", mediaType };
  if (types.includes("application/pdf")) return { kind: "pdf", mediaType: "application/pdf" };
  const text = decode(data);
  // UTF-16 with no mark, and many binary files, are valid UTF-8 full of NULs.
  if (text !== undefined && !text.includes("\0")) return { kind: "text", text: text.replace(/\r\n?/g, "\n") };
  throw new InvalidValue(
    `${name} is not a PNG, JPEG, GIF, WebP or PDF file, or text in UTF-8. If it is text, save it as UTF-8.`,
  );
}
