import * as wire from "../../gen/ts/sidecall/v1/session_service_enums.js";
import type { Item, Attachment as WireAttachment } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { nameOf } from "../contract/wire-names.js";
import { callOf } from "../timeline/calls.js";
import type { Attachment, ChatItem } from "./state.js";

export const wireRatings = { up: wire.RATING_UP, down: wire.RATING_DOWN };

/** Adds what few items have. The embed shows none of it, and is built without this. */
export function withDetails(item: Item, view: ChatItem | undefined): ChatItem | undefined {
  if (!view) return view;
  const { content, feedback } = item;
  const rating = feedback && nameOf(wireRatings, feedback.rating);
  const form = callOf(item)?.form;
  if (item.posted) view.posted = true;
  if (rating) view.feedback = { rating, comment: feedback.comment };
  if (form && view.type === "tool") view.form = { message: form.message, schema: JSON.parse(form.schemaJson) };
  if (content.case === "message" && view.type === "message" && content.value.attachments.length > 0) {
    view.attachments = content.value.attachments.map(attachmentOf);
  }
  return view;
}

export function attachmentOf({ id, name, mediaType, size }: WireAttachment): Attachment {
  return { id, name, mediaType, size };
}
