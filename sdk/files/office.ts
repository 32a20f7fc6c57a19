import JSZip from "jszip";
import * as limits from "../contract/limits.js";

/** The XML of a Word or Excel file, by its path in the file. Pictures and the like are there, and empty. */
export type Parts = Map<string, string>;

/** Stops the reading of a file that expands past a limit. */
export class TooMuch extends Error {}

/** The file's text, or undefined if it expands past a limit. Rejects if the file is damaged. */
export async function readOffice(
  data: Uint8Array,
  read: (parts: Parts) => Promise<string>,
): Promise<string | undefined> {
  try {
    return await read(await unpack(data));
  } catch (error) {
    if (error instanceof TooMuch) return undefined;
    throw error;
  }
}

/** JSZip documents this method, and its types leave it out. */
type Streamable = JSZip.JSZipObject & { internalStream(type: "string"): JSZip.JSZipStreamHelper<string> };

/** Counts what comes out as it comes, since the sizes that a ZIP file states may be untrue. */
async function unpack(data: Uint8Array): Promise<Parts> {
  const entries = Object.values((await JSZip.loadAsync(data)).files).filter(({ dir }) => !dir);
  if (entries.length > limits.officeParts) throw new TooMuch();
  const parts: Parts = new Map();
  let room = limits.officeXmlLength;
  const textOf = (entry: Streamable): Promise<string> =>
    new Promise((resolve, reject) => {
      let text = "";
      const stream = entry.internalStream("string").on("error", reject);
      stream.on("end", () => resolve(text));
      stream.on("data", (chunk) => {
        room -= chunk.length;
        if (room >= 0) text += chunk;
        else {
          stream.pause();
          reject(new TooMuch());
        }
      });
      stream.resume();
    });
  for (const entry of entries) {
    parts.set(entry.name, /\.(xml|rels)$/i.test(entry.name) ? await textOf(entry as Streamable) : "");
  }
  return parts;
}

/** A file of these parts and no more, for a library that would unpack the original without a limit. */
export function pack(parts: Parts): Promise<ArrayBuffer> {
  const zip = new JSZip();
  for (const [path, xml] of parts) zip.file(path, new TextEncoder().encode(xml), { createFolders: false });
  return zip.generateAsync({ type: "arraybuffer" });
}

/** Gives a function that passes text through until there has been too much. One string may fill a million cells. */
export function createTextLimit(): (text: string) => string {
  let room = limits.textAttachmentBytes;
  return (text) => {
    room -= text.length;
    if (room < 0) throw new TooMuch();
    return text;
  };
}
