import { type KeyboardEvent, type ReactNode, useRef, useState } from "react";
import { Button } from "./button.js";
import { useFitToText } from "./composer.js";
import { isComposing, keepTyping } from "./keys.js";
import { useBrowserLayoutEffect } from "./layout-effect.js";
import { useStrings } from "./provider.js";

export interface TextEditorProps {
  label: string;
  initial?: string;
  /** The word on the button that saves. */
  action: string;
  allowsBlank?: boolean;
  /** If it rejects, the editor stays open with its text. */
  onSave(text: string): Promise<unknown>;
  onClose(): void;
}

/** Edits a message, a title or a comment in place. Enter saves, and Escape gives up. */
export function TextEditor({ label, initial = "", action, allowsBlank, onSave, onClose }: TextEditorProps): ReactNode {
  const strings = useStrings();
  const [draft, setDraft] = useState(initial);
  const [isSaving, setSaving] = useState(false);
  const field = useRef<HTMLTextAreaElement>(null);
  const canSave = !isSaving && (allowsBlank || draft.trim() !== "");
  useFitToText(field, draft);
  useBrowserLayoutEffect(() => {
    field.current?.focus();
    field.current?.setSelectionRange(field.current.value.length, field.current.value.length);
  }, []);

  function save(): void {
    if (!canSave) return;
    field.current?.focus();
    setSaving(true);
    onSave(draft.trim()).then(onClose, () => setSaving(false));
  }

  function onKeyDown(event: KeyboardEvent): void {
    keepTyping(event);
    const act = event.key === "Escape" ? onClose : event.key === "Enter" && !event.shiftKey ? save : undefined;
    if (!act || isComposing(event)) return;
    event.preventDefault();
    act();
  }

  return (
    <div className="sc-editor">
      <textarea
        ref={field}
        className="sc-draft"
        rows={1}
        dir={draft ? "auto" : undefined}
        aria-label={label}
        placeholder={label}
        value={draft}
        onInput={(event) => setDraft(event.currentTarget.value)}
        onKeyDown={onKeyDown}
        onKeyPress={keepTyping}
        onKeyUp={keepTyping}
      />
      <div className="sc-buttons">
        <Button label={strings.cancel} onClick={onClose} />
        <Button label={action} primary disabled={!canSave} onClick={save} />
      </div>
    </div>
  );
}
