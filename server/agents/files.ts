import { filetypemime } from "magic-bytes.js";
import * as limits from "../../sdk/contract/limits.js";
import { decode } from "../decode.js";
import { InvalidValue } from "../refusal.js";

export type FileContent = { kind: "image" | "pdf"; mediaType: string } | { kind: "text"; text: string };

const imageTypes = ["image/png", "image/jpeg", "image/gif", "image/webp"];

/** No longer text is within the limit, even if it is all Windows line ends, each of which becomes one byte. */
const maxTextLength = 2 * limits.textAttachmentBytes;
/** The same in UTF-16, with its mark. */
const maxTextBytes = 2 * maxTextLength + 2;

/** Says what a file is from its bytes, since its name and the browser's word may both be wrong. */
export function readFile(name: string, data: Uint8Array): FileContent {
  if (data.length === 0) throw new InvalidValue(`${name} is empty.`);
  const types = filetypemime(data.subarray(0, 100));
  const mediaType = imageTypes.find((type) => types.includes(type));
  if (mediaType) return { kind: "image", mediaType };
  if (types.includes("application/pdf")) return { kind: "pdf", mediaType: "application/pdf" };
  // The start of a file that is too long for text is enough to choose the error.
  const isCut = data.length > maxTextBytes;
  const text = decode(isCut ? data.subarray(0, 8 * 1024) : data, { isCut });
  // UTF-16 with no mark, and many binary files, are valid UTF-8 full of NULs.
  if (text === undefined || text.includes("\0")) {
    throw new InvalidValue(
      `${name} is not a PNG, JPEG, GIF, WebP or PDF file, or text in UTF-8. If it is text, save it as UTF-8.`,
    );
  }
  if (isCut || text.length > maxTextLength) {
    throw new InvalidValue(`${name} is over the limit of ${limits.textAttachmentBytes / 1024} kB.`);
  }
  return { kind: "text", text: text.replace(/\r\n?/g, "\n") };
}

/** A model may make any kind of file. One that no user could send is only ever saved, and never as a page or a program. */
export function describeMadeFile(data: Uint8Array, claimedType: string): { mediaType: string; extension: string } {
  const named = (mediaType: string, extension = mediaType.replace(/.*\//, "")) => ({ mediaType, extension });
  try {
    const content = readFile("The file", data);
    if (content.kind !== "text") return named(content.mediaType);
    return named("text/plain", /^\w+\/(csv|json)\b/.exec(claimedType)?.[1] ?? "txt");
  } catch {
    const media = /^(audio|video)\/(aac|flac|l16|mp3|mp4|mpeg|ogg|opus|pcm|wav|webm)\b/.exec(claimedType.toLowerCase());
    return media ? named(media[0]) : named("application/octet-stream", "bin");
  }
}
