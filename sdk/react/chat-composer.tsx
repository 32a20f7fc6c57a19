import { type ReactNode, useEffect, useRef, useState } from "react";
import { overTextLimit } from "../client/attachments.js";
import type { Attachment } from "../client/state.js";
import { Button } from "./button.js";
import { Composer } from "./composer.js";
import { useDraft } from "./draft.js";
import { Uploads } from "./on-demand.js";
import { useChatState, useStrings } from "./provider.js";

export interface ChatComposerProps {
  placeholder?: string;
  /** False takes no files, for an agent that allows none. */
  attachments?: boolean;
}

/** The message field, with Send and Stop. Files come by its button, by pasting, or by a drop on the panel. */
export function ChatComposer({ placeholder, attachments: takesFiles = true }: ChatComposerProps): ReactNode {
  const strings = useStrings();
  const draft = useDraft();
  const picker = useRef<HTMLInputElement>(null);
  const [files, setFiles] = useState<readonly File[]>([]);
  const [uploaded, setUploaded] = useState<ReadonlyMap<File, Attachment>>(new Map());
  const [isDropping, setDropping] = useState(false);
  const attachments = files.flatMap((file) => uploaded.get(file) ?? []);
  const isReady = attachments.length === files.length && overTextLimit(attachments).length === 0;

  function clear(): void {
    setFiles([]);
    setUploaded(new Map());
  }

  // A file belongs to the conversation that it was uploaded to.
  const conversationKey = useChatState((state) => state.conversationKey);
  const [filesKey, setFilesKey] = useState(conversationKey);
  if (filesKey !== conversationKey) {
    setFilesKey(conversationKey);
    clear();
  }

  useEffect(() => {
    const zone = picker.current?.closest(".sc-panel") ?? picker.current?.closest(".sc-composer");
    if (!takesFiles || !zone) return;
    function onEvent(event: Event): void {
      const data = (event as DragEvent).dataTransfer ?? (event as ClipboardEvent).clipboardData;
      // What is copied from a spreadsheet or a document comes with a picture of itself.
      if (!data?.types.includes("Files") || (event.type === "paste" && data.types.includes("text/rtf"))) return;
      event.preventDefault();
      setDropping(event.type === "dragover");
      const given = [...data.files];
      if (!event.type.startsWith("drag")) setFiles((before) => [...before, ...given]);
    }
    const listening = new AbortController();
    for (const type of ["dragover", "dragleave", "drop", "paste"]) zone.addEventListener(type, onEvent, listening);
    return () => listening.abort();
  }, [takesFiles]);

  function remove(file?: File): void {
    setFiles(files.filter((other) => file && other !== file));
    picker.current?.parentElement?.querySelector("textarea")?.focus();
  }

  return (
    <Composer placeholder={placeholder} draft={draft} files={{ attachments, isReady, onSent: clear }}>
      {files.length > 0 && (
        <Uploads
          files={files}
          uploaded={uploaded}
          onUploaded={(file, attachment) => setUploaded((before) => new Map(before).set(file, attachment))}
          onRemove={remove}
          onClose={remove}
        />
      )}
      {isDropping && <div className="sc-drop">{strings.drop}</div>}
      {takesFiles && (
        <>
          <Button icon="attach" label={strings.attach} onClick={() => picker.current?.click()} />
          <input
            ref={picker}
            className="sc-picker"
            type="file"
            multiple
            hidden
            onChange={({ currentTarget: input }) => {
              setFiles([...files, ...(input.files ?? [])]);
              // Otherwise the same file could not be chosen again.
              input.value = "";
            }}
          />
        </>
      )}
    </Composer>
  );
}
