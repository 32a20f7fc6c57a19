import { create } from "@bufbuild/protobuf";
import { ItemState, MessageSchema, NoticeCause, NoticeKind, Role } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import * as limits from "../../sdk/contract/limits.js";
import { addNotice } from "../engine/run.js";
import type { Job } from "./job.js";
import { resultOf, type Write } from "./output.js";
import type { Recorder } from "./recorder.js";
import { saveAttachment } from "./save-attachment.js";

/** Stores the files that the model has made, and gives the write that puts each in its message. */
export async function saveMadeFiles(job: Job, { blocks, hasLostFiles }: Recorder): Promise<Write> {
  const writes: Write[] = [];
  for (const { file, added } of blocks) {
    if (!file) continue;
    // Loaded at the first file, with its table of signatures.
    const { describeMadeFile } = await import("../agents/files.js");
    const { mediaType, extension } = describeMadeFile(file.data, file.mediaType);
    await job.limiter.take("bytesPerDay", job.state.identity ?? job.context.user, file.data.length);
    const name = `${mediaType.startsWith("image/") ? "image" : "file"}-${job.state.control.lastStepId}-${writes.length + 1}.${extension}`;
    const attachment = await saveAttachment(job, job.state, { name, mediaType }, file.data);
    writes.push((change) => {
      const value = create(MessageSchema, { role: Role.ASSISTANT, attachments: [attachment] });
      change.put({ ...change.item(resultOf(added)), state: ItemState.COMPLETE, content: { case: "message", value } });
      change.sentAttachmentIds = [...(change.sentAttachmentIds ?? []), attachment.id];
    });
  }
  return (change) => {
    for (const write of writes) write(change);
    if (hasLostFiles)
      addNotice(change, { kind: NoticeKind.ANSWER_CUT, cause: NoticeCause.FILES_LOST, text: overLimit });
  };
}

const overLimit = `The model made more than can be kept: ${limits.messageAttachments} files of up to ${limits.attachmentBytes / 2 ** 20} MB, and ${limits.messageAttachmentBytes / 2 ** 20} MB in all.`;
