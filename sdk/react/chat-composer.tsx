import { type ReactNode, useEffect, useRef, useState } from "react";
import { overTextLimit } from "../client/attachments.js";
import type { Attachment } from "../client/state.js";
import { isSendKey } from "../dom/keys.js";
import { tabStopsIn } from "../dom/tree.js";
import { Button } from "./button.js";
import { useFitToText } from "./fit-to-text.js";
import { unawaited, useChatOverlay, useChatState, useStrings } from "./provider.js";
import { KeyedRoot, useKeys } from "./root.js";
import { StatusLine } from "./status-line.js";
import { Recovering } from "./trouble.js";
import { Uploads } from "./uploads.js";

export interface ChatComposerProps {
  placeholder?: string;
  /** False takes no files, for an agent that allows none. */
  attachments?: boolean;
}

/** The message field, with Send and Stop. Files come by its button, by pasting, or by a drop on the panel. */
export function ChatComposer(props: ChatComposerProps): ReactNode {
  const frame = useRef<HTMLDivElement>(null);
  // On the way back from here, a call that waits comes before the buttons of whatever was added after it.
  useKeys(frame, (event, target) => {
    if (event.key !== "Tab" || !event.shiftKey || !frame.current || target !== tabStopsIn(frame.current)[0]) return;
    const chat = frame.current.closest(".sc-panel") ?? frame.current.parentElement;
    const last = [...(chat?.querySelectorAll(".sc-call[data-waiting]") ?? [])].flatMap(tabStopsIn).at(-1);
    if (last) event.preventDefault();
    last?.focus();
  });
  return (
    <KeyedRoot element={frame} className="sc-composer">
      <Recovering>
        <StatusLine />
        <Compose {...props} />
      </Recovering>
    </KeyedRoot>
  );
}

function Compose({ placeholder, attachments: takesFiles = true }: ChatComposerProps): ReactNode {
  const overlay = useChatOverlay();
  const strings = useStrings();
  const draft = useChatState((state) => state.draft);
  const { setDraft } = overlay;
  const canStop = useChatState(({ run }) => run === "running" || run === "waiting");
  const field = useRef<HTMLTextAreaElement>(null);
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
    field.current?.focus();
  }

  const canSend = isReady && (draft.trim() || attachments[0]);
  useFitToText(field, draft);
  useKeys(field, (event) => {
    if (!isSendKey(event)) return;
    event.preventDefault();
    send();
  });

  function send(): void {
    if (!canSend) return;
    unawaited(overlay.send(draft.trim(), { attachments }));
    clear();
    setDraft("");
    field.current?.focus();
  }

  function stop(): void {
    unawaited(overlay.stop());
    field.current?.focus();
  }

  return (
    <div className="sc-compose">
      {files.length > 0 && (
        <Uploads
          files={files}
          uploaded={uploaded}
          onUploaded={(file, attachment) => setUploaded((before) => new Map(before).set(file, attachment))}
          onRemove={remove}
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
      <textarea
        ref={field}
        className="sc-input"
        rows={1}
        dir={draft ? "auto" : undefined}
        aria-label={strings.message}
        placeholder={placeholder ?? strings.placeholder}
        value={draft}
        onInput={(event) => setDraft(event.currentTarget.value)}
      />
      {/* Stop never takes Send's place, where a double click would land on it. */}
      {canStop && <Button icon="stop" label={strings.stop} onClick={stop} />}
      <Button icon="send" label={strings.send} primary disabled={!canSend} onClick={send} />
    </div>
  );
}
