import * as limits from "../../sdk/contract/limits.js";
import { type Identified, identify } from "../../sdk/files/identify.js";
import { sentenceOf } from "../../sdk/files/problems.js";
import { InvalidValue } from "../refusal.js";

export type FileContent = Extract<Identified, { kind: "image" | "pdf" | "text" }>;

/** The server unpacks nothing. Word and Excel files are made text in the page, where a bad one harms nobody else. */
export function readFile(name: string, data: Uint8Array): FileContent {
  const found = identify(name, data);
  switch (found.kind) {
    case "word":
      throw new InvalidValue(`${name} is a Word file. Upload its text, as the TypeScript client does, or a PDF.`);
    case "excel":
      throw new InvalidValue(`${name} is an Excel file. Upload its sheets as CSV, as the TypeScript client does.`);
    case "unreadable":
      if (found.problem !== "too-much-text") throw new InvalidValue(sentenceOf(name, found));
      throw new InvalidValue(`${name} is over the limit of ${limits.textAttachmentBytes / 1024} kB.`);
    default:
      return found;
  }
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
