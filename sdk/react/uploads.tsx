import { type ReactNode, useEffect, useState } from "react";
import { isImage } from "../client/attachments.js";
import { failureOf } from "../client/cause.js";
import { randomId } from "../client/platform.js";
import type { Attachment } from "../client/state.js";
import { limits } from "../contract/limits.js";
import { Button } from "./button.js";
import { FileLabel, sizeText, useObjectUrl } from "./file-label.js";
import { useChatOverlay, useStrings } from "./provider.js";
import { errorSentence, fill, type Strings } from "./strings.js";

export interface UploadsProps {
  files: readonly File[];
  onUploaded(file: File, attachment: Attachment): void;
  onRemove(file: File): void;
  /** Removes them all. */
  onClose(): void;
}

const keys = new WeakMap<File, string>();

/** The files of the message that is being written, each with its progress or with why it cannot go. */
export function Uploads({ files, ...handlers }: UploadsProps): ReactNode {
  const strings = useStrings();
  const problems = problemsOf(files, strings);
  for (const file of files) if (!keys.has(file)) keys.set(file, randomId());
  return (
    <div className="sc-uploads">
      {files.map((file, index) => (
        <Upload key={keys.get(file)} file={file} problem={problems[index]} {...handlers} />
      ))}
      <div className="sc-meta">
        {fill(strings.imageLimit, sizeText(limits.attachmentBytes, strings))}{" "}
        {fill(strings.textLimit, sizeText(limits.textAttachmentBytes, strings))}
      </div>
    </div>
  );
}

/** What can be told of each file without uploading it. Its type is for the server to read. */
function problemsOf(files: readonly File[], strings: Strings): (string | undefined)[] {
  const { attachmentBytes, messageAttachments, messageAttachmentBytes } = limits;
  let count = 0;
  let bytes = 0;
  return files.map(({ size }) => {
    if (size > attachmentBytes) return fill(strings.fileTooLarge, sizeText(attachmentBytes, strings));
    if (++count > messageAttachments) return fill(strings.tooManyFiles, `${messageAttachments}`);
    bytes += size;
    const isOver = bytes > messageAttachmentBytes;
    return isOver ? fill(strings.filesTooLarge, sizeText(messageAttachmentBytes, strings)) : undefined;
  });
}

type UploadProps = Omit<UploadsProps, "files"> & { file: File; problem: string | undefined };

function Upload({ file, problem, onUploaded, onRemove }: UploadProps): ReactNode {
  const overlay = useChatOverlay();
  const strings = useStrings();
  const [share, setShare] = useState(0);
  const [attachment, setAttachment] = useState<Attachment>();
  const [failure, setFailure] = useState<ReturnType<typeof failureOf>>();
  const isSending = !problem && !failure && !attachment;
  const preview = useObjectUrl(attachment && isImage(attachment.mediaType) && isImage(file.type) ? file : undefined);

  // biome-ignore lint/correctness/useExhaustiveDependencies: a new `onUploaded` is no reason to start again
  useEffect(() => {
    if (!isSending) return;
    const upload = new AbortController();
    const { signal } = upload;
    overlay.upload(file, { signal, onProgress: setShare }).then(
      (stored) => {
        if (signal.aborted) return;
        setAttachment(stored);
        onUploaded(file, stored);
      },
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
        {attachment && <span className="sc-meta">{sizeText(attachment.size, strings)}</span>}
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
