import { filetypeinfo } from "magic-bytes.js";
import * as limits from "../contract/limits.js";
import { decode } from "./decode.js";
import type { FileProblem, Unreadable } from "./problems.js";

export type Identified =
  | { kind: "image" | "pdf"; mediaType: string }
  | { kind: "text"; text: string }
  | { kind: "word" | "excel" }
  | ({ kind: "unreadable" } & Unreadable);

const imageTypes = ["image/png", "image/jpeg", "image/gif", "image/webp"];

/** No longer text is within the limit, even if it is all Windows line ends, each of which becomes one byte. */
const maxTextLength = 2 * limits.textAttachmentBytes;
/** The same in UTF-16, with its mark. */
const maxTextBytes = 2 * maxTextLength + 2;

const extensionsByProblem: [FileProblem, string][] = [
  ["image-format", "heic heif avif bmp tif tiff psd ico jxl dng cr2 cr3 nef arw"],
  ["document-format", "doc dot odt pages wps epub xps msg"],
  ["spreadsheet-format", "xls xlsb ods numbers"],
  ["slides-format", "ppt pptx pptm pps ppsx odp key"],
  ["archive", "zip rar 7z gz tgz tar bz2 xz"],
  ["video", "mp4 m4v mov avi mkv webm wmv mpg mpeg 3gp"],
  ["audio", "mp3 m4a wav aac flac ogg opus wma aiff amr"],
];
const problems = new Map(extensionsByProblem.flatMap(([problem, all]) => all.split(" ").map((one) => [one, problem])));

/** Says what a file is from its bytes, since its name and the browser's word may both be wrong. */
export function identify(name: string, data: Uint8Array): Identified {
  if (data.length === 0) return unreadable("empty");
  const signatures = filetypeinfo(data.subarray(0, 100));
  const isOf = (type: string): boolean => signatures.some(({ mime }) => mime === type);
  const mediaType = imageTypes.find(isOf);
  if (mediaType) return { kind: "image", mediaType };
  if (isOf("application/pdf")) return { kind: "pdf", mediaType: "application/pdf" };
  // The start of a file that is too long for text is enough to choose the error.
  const isCut = data.length > maxTextBytes;
  const text = decode(isCut ? data.subarray(0, 8 * 1024) : data, { isCut });
  // UTF-16 with no mark, and many binary files, are valid UTF-8 full of NULs.
  if (text !== undefined && !text.includes("\0")) {
    if (isCut || text.length > maxTextLength) return unreadable("too-much-text");
    return { kind: "text", text: text.replace(/\r\n?/g, "\n") };
  }
  const extension = /\.([a-z0-9]{1,8})$/i.exec(name)?.[1]?.toLowerCase() ?? "";
  const signed = signatures.flatMap((each) => each.extension ?? []);
  if (signed.includes("zip")) return identifyZip(extension, data);
  if (signed.includes("doc")) return identifyCompound(extension, data);
  // One signature often stands for several formats, of which the name then tells.
  const known = [...signed.filter((each) => each === "heic" || each === "avif"), extension, ...signed];
  const format = known.find((each) => problems.has(each));
  if (format && data.subarray(0, 1024).some(isControl)) return ofFormat(format);
  if (/^(png|jpe?g|gif|webp|pdf|docx|xlsx)$/.test(extension)) return unreadable("damaged", extension.toUpperCase());
  const isText = !data.subarray(0, 1024).some((byte) => byte !== 0 && isControl(byte));
  return isText || /^(txt|csv|tsv|md|log|json)$/.test(extension) ? unreadable("encoding") : ofFormat(extension);
}

/** A ZIP file lists its parts at its end. */
function identifyZip(extension: string, data: Uint8Array): Identified {
  const list = extension === "zip" ? "" : new TextDecoder("latin1").decode(data.subarray(-(2 ** 20)));
  if (list.includes("ppt/presentation.xml")) return unreadable("slides-format", "PowerPoint");
  if (list.includes("xl/workbook.bin")) return ofFormat("xlsb");
  if (list.includes("word/document") || /^do[ct][xm]$/.test(extension)) return { kind: "word" };
  if (list.includes("xl/workbook") || /^xl[st][xm]$/.test(extension)) return { kind: "excel" };
  return ofFormat(extension || "zip");
}

/** Office's old container, in which it also keeps a new file that has a password. Its streams are named in UTF-16. */
function identifyCompound(extension: string, data: Uint8Array): Identified {
  const streams = new TextDecoder("utf-16le").decode(data);
  if (streams.includes("EncryptedPackage")) return unreadable("locked", extension.toUpperCase() || "Office");
  if (problems.has(extension)) return ofFormat(extension);
  if (streams.includes("WordDocument")) return ofFormat("doc");
  return ofFormat(streams.includes("Workbook") ? "xls" : extension);
}

/** Tabs, line ends, form feeds and escapes are found in text. */
function isControl(byte: number): boolean {
  return byte < 9 || (byte > 13 && byte < 26);
}

function ofFormat(extension: string): Identified {
  if (!extension) return unreadable("unknown-format");
  return unreadable(problems.get(extension) ?? "other-format", extension.toUpperCase());
}

function unreadable(problem: FileProblem, format?: string): Identified {
  return { kind: "unreadable", problem, format };
}
