import { type ReactNode, useEffect, useRef } from "react";
import { isImage } from "../client/attachments.js";
import type { DraftFile } from "../client/state.js";
import * as limits from "../contract/limits.js";
import { Button } from "./button.js";
import { FileLabel, sizeText, useObjectUrl } from "./file-label.js";
import { useChatOverlay, useChatState, useStrings } from "./provider.js";
import { errorSentence, fill, type Strings } from "./strings.js";

/** The files of the message that is being written, each with its progress or with why it cannot go. */
export function Uploads({ onRemoved }: { onRemoved(): void }): ReactNode {
  const strings = useStrings();
  const files = useChatState((state) => state.files);
  return (
    files.length > 0 && (
      <div className="sc-uploads">
        {files.map((file) => (
          <Upload key={file.id} {...file} onRemoved={onRemoved} />
        ))}
        <div className="sc-meta">
          {fill(strings.imageLimit, sizeText(limits.attachmentBytes, strings))}{" "}
          {fill(strings.textLimit, sizeText(limits.textAttachmentBytes, strings))}
        </div>
      </div>
    )
  );
}

function Upload(props: DraftFile & { onRemoved(): void }): ReactNode {
  const { id, file, ready, share, attachment, problem, format, mayBeLocked, error, cause, onRemoved } = props;
  const overlay = useChatOverlay();
  const strings = useStrings();
  const preview = useObjectUrl(ready && isImage(ready.type) ? ready : undefined);
  const trouble = problem ? problemSentence(strings, problem, format) : error && errorSentence(strings, cause);
  const row = useRef<HTMLDivElement>(null);
  // The list scrolls, and what holds the message up must be seen.
  useEffect(() => {
    if (trouble) row.current?.scrollIntoView({ block: "nearest" });
  }, [trouble]);

  function remove(): void {
    overlay.removeFile(id);
    onRemoved();
  }

  return (
    <div ref={row} className="sc-file">
      <FileLabel name={file.name} preview={preview}>
        {!trouble && !attachment && (
          <progress className="sc-progress" aria-label={fill(strings.uploading, file.name)} value={share} />
        )}
        {attachment && (
          <span className="sc-meta">
            <bdi>{sizeText(attachment.size, strings)}</bdi>
          </span>
        )}
        {mayBeLocked && !trouble && (
          <span className="sc-error" role="alert">
            {strings.fileMayBeLocked}
          </span>
        )}
        {trouble && (
          <span className="sc-error" role="alert">
            {trouble}
          </span>
        )}
      </FileLabel>
      {cause && cause.kind !== "blocked" && (
        <Button icon="again" label={strings.retry} onClick={() => overlay.retryFile(id)} />
      )}
      <Button icon="close" label={fill(strings.removeFile, file.name)} onClick={remove} />
    </div>
  );
}

function problemSentence(strings: Strings, problem: NonNullable<DraftFile["problem"]>, format = ""): string {
  switch (problem) {
    case "file-too-large":
      return fill(strings.fileTooLarge, sizeText(limits.attachmentBytes, strings));
    case "files-too-large":
      return fill(strings.filesTooLarge, sizeText(limits.messageAttachmentBytes, strings));
    case "texts-too-large":
      return fill(strings.textsTooLarge, sizeText(limits.textAttachmentBytes, strings));
    case "too-many-files":
      return fill(strings.tooManyFiles, `${limits.messageAttachments}`);
    default:
      return fill(strings.fileProblem[problem], format);
  }
}
