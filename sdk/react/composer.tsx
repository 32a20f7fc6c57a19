import { type KeyboardEvent, type ReactNode, type RefObject, useRef, useState } from "react";
import type { Attachment } from "../client/state.js";
import { Button } from "./button.js";
import type { Draft } from "./draft.js";
import { isComposing, keepTyping } from "./keys.js";
import { useBrowserLayoutEffect } from "./layout-effect.js";
import { unawaited, useChatOverlay, useChatState, useStrings } from "./provider.js";
import { StatusLine } from "./status-line.js";
import { adoptStyles } from "./styles.js";

interface ComposerProps {
  placeholder?: string;
  /** Without one, the text lasts as long as the field does. */
  draft?: Draft;
  /** The message waits until they are ready, so that none is left behind unnoticed. */
  files?: { attachments: readonly Attachment[]; isReady: boolean; onSent(): void };
  /** Goes before the field. */
  children?: ReactNode;
}

/** The message field, with Send and Stop. Enter sends, and Shift+Enter starts a new line. */
export function Composer({ placeholder, draft: given, files, children }: ComposerProps): ReactNode {
  const overlay = useChatOverlay();
  const strings = useStrings();
  const canStop = useChatState(({ run }) => run === "running" || run === "waiting");
  const own = useState("");
  const [draft, setDraft] = given ?? own;
  const field = useRef<HTMLTextAreaElement>(null);
  const text = draft.trim();
  const canSend = files ? files.isReady && (text || files.attachments[0]) : text;
  useFitToText(field, draft);

  function send(): void {
    if (!canSend) return;
    unawaited(overlay.send(text, files));
    files?.onSent();
    setDraft("");
    field.current?.focus();
  }

  function stop(): void {
    unawaited(overlay.stop());
    field.current?.focus();
  }

  function onKeyDown(event: KeyboardEvent): void {
    keepTyping(event);
    if (event.key !== "Enter" || event.shiftKey || isComposing(event)) return;
    event.preventDefault();
    send();
  }

  return (
    <div ref={adoptStyles} className="sc-root sc-composer">
      <StatusLine />
      <div className="sc-compose">
        {children}
        <textarea
          ref={field}
          className="sc-input"
          rows={1}
          dir={draft ? "auto" : undefined}
          enterKeyHint="send"
          aria-label={strings.message}
          placeholder={placeholder ?? strings.placeholder}
          value={draft}
          onInput={(event) => setDraft(event.currentTarget.value)}
          onKeyDown={onKeyDown}
          onKeyPress={keepTyping}
          onKeyUp={keepTyping}
        />
        {/* Stop never takes Send's place, where a double click would land on it. */}
        {canStop && <Button icon="stop" label={strings.stop} onClick={stop} />}
        <Button icon="send" label={strings.send} primary disabled={!canSend} onClick={send} />
      </div>
    </div>
  );
}

export function useFitToText(field: RefObject<HTMLElement | null>, text: string): void {
  useBrowserLayoutEffect(() => {
    if (!field.current) return;
    field.current.style.height = "";
    if (text) field.current.style.height = `${field.current.scrollHeight}px`;
  }, [field, text]);
}
