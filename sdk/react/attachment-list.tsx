import { type ReactNode, useEffect, useState } from "react";
import { isImage } from "../client/attachments.js";
import { failureOf } from "../client/errors.js";
import { safeName } from "../client/safe-name.js";
import type { Attachment } from "../client/state.js";
import { FileLabel, sizeText, useObjectUrl } from "./file-label.js";
import { useChatOverlay, useStrings } from "./provider.js";
import { errorSentence } from "./strings.js";

export interface AttachmentListProps {
  attachments: readonly Attachment[];
  /** Shows only their names, and asks the server for nothing. */
  disabled: boolean;
}

/** The files of a message. Images are shown, and a press on any file saves it. */
export function AttachmentList({ attachments, disabled }: AttachmentListProps): ReactNode {
  return (
    <div className="sc-files">
      {attachments.map((attachment) => (
        <SentFile key={attachment.id} attachment={attachment} disabled={disabled} />
      ))}
    </div>
  );
}

function SentFile({ attachment, disabled }: { attachment: Attachment; disabled: boolean }): ReactNode {
  const overlay = useChatOverlay();
  const strings = useStrings();
  const { name, size, mediaType } = attachment;
  const [image, setImage] = useState<Blob>();
  const [error, setError] = useState("");
  const url = useObjectUrl(image);

  // biome-ignore lint/correctness/useExhaustiveDependencies: an id stands for the same bytes for ever
  useEffect(() => {
    // An image that cannot be read or drawn shows as any other file does.
    if (isImage(mediaType) && !disabled) overlay.readAttachment(attachment).then(setImage, () => {});
  }, [overlay, attachment.id, disabled]);

  async function save(): Promise<void> {
    try {
      const href = URL.createObjectURL(image ?? (await overlay.readAttachment(attachment)));
      Object.assign(document.createElement("a"), { href, download: safeName(attachment) }).click();
      // The browser reads it some time after the click.
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
      setError("");
    } catch (thrown) {
      setError(errorSentence(strings, failureOf(thrown).cause));
    }
  }

  return (
    <button type="button" className={url ? "sc-picture" : "sc-file"} title={name} disabled={disabled} onClick={save}>
      {url ? (
        <img className="sc-image" src={url} alt={name} onError={() => setImage(undefined)} />
      ) : (
        <FileLabel name={name}>
          <span className={error ? "sc-error" : "sc-meta"} aria-live="polite">
            <bdi>{error || sizeText(size, strings)}</bdi>
          </span>
        </FileLabel>
      )}
    </button>
  );
}
