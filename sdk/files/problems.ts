/** Why a file cannot be sent, and what to do about it. "{}" stands for its format, such as "HEIC". */
export const englishFileProblems = {
  "image-format": "{} images cannot be read. Save it as JPEG or PNG, or send a screenshot.",
  "document-format": "{} files cannot be read. Save it as Word (.docx) or PDF.",
  "spreadsheet-format": "{} files cannot be read. Save it as Excel (.xlsx) or CSV.",
  "slides-format": "{} presentations cannot be read. Export it as PDF.",
  archive: "{} archives cannot be read. Unpack it, and attach the files that are inside.",
  video: "{} videos cannot be read. Send a screenshot, or describe what it shows.",
  audio: "{} recordings cannot be read. Write down what is said.",
  "other-format": "{} files cannot be read. Send an image, or a PDF, Word, Excel or text file.",
  "unknown-format": "This kind of file cannot be read. Send an image, or a PDF, Word, Excel or text file.",
  encoding: "The encoding of this text cannot be read. Open it and save it as UTF-8.",
  locked: "This {} file is protected by a password. Save a copy without the password.",
  damaged: "This {} file is damaged. Open it and save a new copy.",
  empty: "This file is empty.",
  "no-text": "This {} file has no text. If it has pictures, save it as PDF.",
  "too-much-text": "This file holds more than the assistant can read at once. Send only the part that matters.",
  "not-taken": "This assistant does not take this kind of file.",
};

export type FileProblem = keyof typeof englishFileProblems;

export interface Unreadable {
  problem: FileProblem;
  format?: string;
}

/** For those who have no chat to word it: the server, and `upload`. */
export function sentenceOf(name: string, { problem, format = "" }: Unreadable): string {
  return `${name} cannot be sent. ${englishFileProblems[problem].split("{}").join(format)}`;
}
