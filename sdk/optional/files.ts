// What the page does to a file before it is uploaded, loaded with the first one.
import * as limits from "../contract/limits.js";
import { identify } from "../files/identify.js";
import { redraw } from "../files/photo.js";
import type { Unreadable } from "../files/problems.js";

export type Prepared = { ready: File; mayBeLocked?: true } | Unreadable | { problem: "file-too-large" };

/** For `upload`, whose caller has no chat to word a problem. */
export { sentenceOf } from "../files/problems.js";

/** Only a browser can draw an image. */
const canDraw = typeof createImageBitmap === "function" && typeof OffscreenCanvas === "function";

/** The file as the server takes it, or why there is none. Rejects if a download or the disk fails. */
export async function prepareFile(file: File): Promise<Prepared> {
  const isTooLarge = file.size > limits.originalFileBytes;
  // The start of a film is enough to name it.
  const data = new Uint8Array(await (isTooLarge ? file.slice(0, 2 ** 20) : file).arrayBuffer());
  const found = identify(file.name, data);
  if (found.kind === "unreadable") {
    const { problem, format = "" } = found;
    // Safari reads the photos that an iPhone saves.
    const isDrawn = canDraw && !isTooLarge && /^(HEIC|HEIF|AVIF|BMP)$/.test(format);
    const ready = isDrawn && (await redraw(file, format.startsWith("HEI")));
    return ready ? { ready } : { problem, format };
  }
  if (isTooLarge) return { problem: "file-too-large" };
  switch (found.kind) {
    case "text":
      return fromText(file, found.text);
    case "word":
      return fromOffice(file, "Word", (await import("../optional/word.js")).textOfWord(data));
    case "excel":
      return fromOffice(file, "Excel", (await import("../optional/excel.js")).textOfExcel(data));
    case "pdf":
      // Many an encrypted PDF opens with no password, and some providers read those.
      return asItIs(file, isEncrypted(data));
    case "image": {
      // A GIF has no place for a location, and may move.
      if (!canDraw || found.mediaType === "image/gif") return asItIs(file);
      const ready = await redraw(file, found.mediaType === "image/jpeg");
      return ready ? { ready } : { problem: "damaged", format: found.mediaType.slice("image/".length).toUpperCase() };
    }
  }
}

function asItIs(file: File, mayBeLocked = false): Prepared {
  if (file.size > limits.attachmentBytes) return { problem: "file-too-large" };
  return { ready: file, ...(mayBeLocked && { mayBeLocked }) };
}

function fromOffice(file: File, format: string, reading: Promise<string | undefined>): Promise<Prepared> {
  return reading.then(
    (text): Prepared => {
      if (text === undefined) return { problem: "too-much-text" };
      return text ? fromText(file, text) : { problem: "no-text", format };
    },
    () => ({ problem: "damaged", format }),
  );
}

function fromText({ name }: File, text: string): Prepared {
  const ready = new File([text], name, { type: "text/plain" });
  if (ready.size === 0) return { problem: "empty" };
  return ready.size > limits.textAttachmentBytes ? { problem: "too-much-text" } : { ready };
}

function isEncrypted(pdf: Uint8Array): boolean {
  return /\/Encrypt\s*(\d+\s+\d+\s+R|<<)/.test(new TextDecoder("latin1").decode(pdf));
}
