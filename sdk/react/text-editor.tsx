import { type ReactNode, useRef, useState } from "react";
import { isSendKey } from "../dom/keys.js";
import { Button } from "./button.js";
import { useFitToText } from "./fit-to-text.js";
import { useBrowserLayoutEffect } from "./layout-effect.js";
import { useStrings } from "./provider.js";
import { KeyedRoot, useKeys } from "./root.js";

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

  useKeys(field, (event) => {
    const act = event.key === "Escape" ? onClose : isSendKey(event) ? save : undefined;
    if (!act) return;
    event.preventDefault();
    act();
  });

  return (
    <KeyedRoot className="sc-editor">
      <textarea
        ref={field}
        className="sc-draft"
        rows={1}
        dir={draft ? "auto" : undefined}
        aria-label={label}
        placeholder={label}
        value={draft}
        onInput={(event) => setDraft(event.currentTarget.value)}
      />
      <div className="sc-buttons">
        <Button label={strings.cancel} onClick={onClose} />
        <Button label={action} primary disabled={!canSave} onClick={save} />
      </div>
    </KeyedRoot>
  );
}
