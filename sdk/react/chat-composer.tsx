import { type ReactNode, useRef } from "react";
import { canSendDraft } from "../client/drafts.js";
import { isSendKey } from "../dom/keys.js";
import { tabStopsIn } from "../dom/tree.js";
import { Button } from "./button.js";
import { FilePicker } from "./file-picker.js";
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

function Compose({ placeholder, attachments = true }: ChatComposerProps): ReactNode {
  const overlay = useChatOverlay();
  const strings = useStrings();
  const draft = useChatState((state) => state.draft);
  const canSend = useChatState(canSendDraft);
  const canStop = useChatState(({ run }) => run === "running" || run === "waiting");
  const field = useRef<HTMLTextAreaElement>(null);
  const focus = (): void => field.current?.focus();
  useFitToText(field, draft);
  useKeys(field, (event) => {
    if (!isSendKey(event)) return;
    event.preventDefault();
    send();
  });

  function send(): void {
    unawaited(overlay.sendDraft());
    focus();
  }

  function stop(): void {
    unawaited(overlay.stop());
    focus();
  }

  return (
    <div className="sc-compose">
      <Uploads onRemoved={focus} />
      {attachments && <FilePicker />}
      <textarea
        ref={field}
        className="sc-input"
        rows={1}
        dir={draft ? "auto" : undefined}
        aria-label={strings.message}
        placeholder={placeholder ?? strings.placeholder}
        value={draft}
        onInput={(event) => overlay.setDraft(event.currentTarget.value)}
      />
      {/* Stop never takes Send's place, where a double click would land on it. */}
      {canStop && <Button icon="stop" label={strings.stop} onClick={stop} />}
      <Button icon="send" label={strings.send} primary disabled={!canSend} onClick={send} />
    </div>
  );
}
