import { sliceOf } from "../sizes.js";

/** What a step's prompt leaves out, or has only in part. With the recap, these let the prompt be built again. */
export interface Cuts {
  /** Items with a lower id go without their reasoning and provider metadata. */
  metadataStartId: number;
  /** Items with a lower id have their large results and text files as excerpts, and go without their page changes. */
  excerptEndId: number;
  /** No result or text file is longer than this. 0 for no limit. */
  longestText: number;
  /** Items with a lower id are missing from this one prompt. */
  omittedEndId: number;
  /** The images and PDFs that are only named. */
  refusedAttachmentIds: string[];
  /** The items whose content a filter has refused. */
  withheldItemIds: number[];
  /** The default limit on output tokens is not sent. */
  omitsOutputLimit: boolean;
}

export const defaultMaxOutputTokens = 8_192;
export const excerptLength = 1_000;
/** About the length of the words that mark an excerpt. A cut that saves less is not made. */
const markLength = 200;

/** The tool with which the model reads what an excerpt lacks. */
export const readAgainName = "sidecall_read_again";

export function cutsOf(given: Partial<Cuts>): Cuts {
  const { metadataStartId = 0, excerptEndId = 0, longestText = 0, omittedEndId = 0 } = given;
  const { refusedAttachmentIds = [], withheldItemIds = [], omitsOutputLimit = false } = given;
  return {
    metadataStartId,
    excerptEndId,
    longestText,
    omittedEndId,
    refusedAttachmentIds,
    withheldItemIds,
    omitsOutputLimit,
  };
}

function limitOn(itemId: number, { excerptEndId, longestText }: Cuts): number {
  return Math.min(itemId < excerptEndId ? excerptLength : Infinity, longestText || Infinity);
}

/** About how much of a result or a text file goes in the prompt. */
export function lengthShown(length: number, itemId: number, cuts: Cuts): number {
  return Math.min(length, limitOn(itemId, cuts) + markLength);
}

/** The text, or its start and how to read the rest. `place` is the input of that call, but for the offset. */
export function excerptOf(text: string, place: { item: number; file?: number }, cuts: Cuts): string {
  if (lengthShown(text.length, place.item, cuts) === text.length) return text;
  const start = sliceOf(text, 0, limitOn(place.item, cuts));
  const call = `${readAgainName} with ${JSON.stringify({ ...place, offset: start.length })}`;
  return `${start}\n[Cut here, after ${start.length} of ${text.length} characters. To read on, call ${call}]`;
}
