import { type ReactNode, useEffect, useState } from "react";
import { isImage, overTextLimit } from "../client/attachments.js";
import { failureOf } from "../client/errors.js";
import { randomId } from "../client/platform.js";
import type { Attachment } from "../client/state.js";
import {
  attachmentBytes,
  messageAttachmentBytes,
  messageAttachments,
  textAttachmentBytes,
} from "../contract/limits.js";
import { Button } from "./button.js";
import { FileLabel, sizeText, useObjectUrl } from "./file-label.js";
import { useChatOverlay, useStrings } from "./provider.js";
import { errorSentence, fill, type Strings } from "./strings.js";

export interface UploadsProps {
  files: readonly File[];
  uploaded: ReadonlyMap<File, Attachment>;
  onUploaded(file: File, attachment: Attachment): void;
  onRemove(file: File): void;
}

const keys = new WeakMap<File, string>();

/** The files of the message that is being written, each with its progress or with why it cannot go. */
export function Uploads({ files, uploaded, ...handlers }: UploadsProps): ReactNode {
  const strings = useStrings();
  const problems = problemsOf(files, uploaded, strings);
  for (const file of files) if (!keys.has(file)) keys.set(file, randomId());
  return (
    <div className="sc-uploads">
      {files.map((file, index) => (
        <Upload
          key={keys.get(file)}
          file={file}
          attachment={uploaded.get(file)}
          problem={problems[index]}
          {...handlers}
        />
      ))}
      <div className="sc-meta">
        {fill(strings.imageLimit, sizeText(attachmentBytes, strings))}{" "}
        {fill(strings.textLimit, sizeText(textAttachmentBytes, strings))}
      </div>
    </div>
  );
}

/** The limit that each file is over, if any. Its type is for the server to read. */
function problemsOf(
  files: readonly File[],
  uploaded: UploadsProps["uploaded"],
  strings: Strings,
): (string | undefined)[] {
  const overText: unknown[] = overTextLimit(files.flatMap((file) => uploaded.get(file) ?? []));
  let count = 0;
  let bytes = 0;
  return files.map((file) => {
    const { size } = file;
    if (overText.includes(uploaded.get(file)))
      return fill(strings.textsTooLarge, sizeText(textAttachmentBytes, strings));
    if (size > attachmentBytes) return fill(strings.fileTooLarge, sizeText(attachmentBytes, strings));
    if (++count > messageAttachments) return fill(strings.tooManyFiles, `${messageAttachments}`);
    bytes += size;
    const isOver = bytes > messageAttachmentBytes;
    return isOver ? fill(strings.filesTooLarge, sizeText(messageAttachmentBytes, strings)) : undefined;
  });
}

type UploadProps = Pick<UploadsProps, "onUploaded" | "onRemove"> & {
  file: File;
  attachment?: Attachment;
  problem?: string;
};

function Upload({ file, attachment, problem, onUploaded, onRemove }: UploadProps): ReactNode {
  const overlay = useChatOverlay();
  const strings = useStrings();
  const [share, setShare] = useState(0);
  const [failure, setFailure] = useState<ReturnType<typeof failureOf>>();
  const isSending = !problem && !failure && !attachment;
  const preview = useObjectUrl(attachment && isImage(attachment.mediaType) && isImage(file.type) ? file : undefined);

  // biome-ignore lint/correctness/useExhaustiveDependencies: a new `onUploaded` is no reason to start again
  useEffect(() => {
    if (!isSending) return;
    const upload = new AbortController();
    const { signal } = upload;
    overlay.upload(file, { signal, onProgress: setShare }).then(
      (stored) => signal.aborted || onUploaded(file, stored),
      (error) => signal.aborted || setFailure(failureOf(error)),
    );
    return () => upload.abort();
  }, [overlay, file, isSending]);

  const error = problem ?? (failure && errorSentence(strings, failure.error, failure.cause));
  return (
    <div className="sc-file">
      <FileLabel name={file.name} preview={preview}>
        {isSending && (
          <progress className="sc-progress" aria-label={fill(strings.uploading, file.name)} value={share} />
        )}
        {attachment && (
          <span className="sc-meta">
            <bdi>{sizeText(attachment.size, strings)}</bdi>
          </span>
        )}
        {error && (
          <span className="sc-error" role="alert">
            {error}
          </span>
        )}
      </FileLabel>
      {failure?.cause && <Button icon="again" label={strings.retry} onClick={() => setFailure(undefined)} />}
      <Button icon="close" label={fill(strings.removeFile, file.name)} onClick={() => onRemove(file)} />
    </div>
  );
}
