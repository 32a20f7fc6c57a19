import { type ReactNode, useId, useRef, useState } from "react";
import type { Failure } from "../client/errors.js";
import { isSendKey } from "../dom/keys.js";
import { Button } from "./button.js";
import { useFitToText } from "./fit-to-text.js";
import { useBrowserLayoutEffect } from "./layout-effect.js";
import { Problem, takeFailure } from "./problem.js";
import { useChatOverlay, useStrings } from "./provider.js";
import { KeyedRoot, useKeys } from "./root.js";
import { useTopInView } from "./top-in-view.js";

export interface TextEditorProps {
  label: string;
  initial?: string;
  /** The word on the button that saves. */
  action: string;
  allowsBlank?: boolean;
  /** Says what saving will do. */
  children?: ReactNode;
  /** If it rejects, the editor stays open with its text, and says why. */
  onSave(text: string, field: Element | null): Promise<unknown>;
  onClose(): void;
}

/** Edits a message, a title or a comment in place. Enter saves, and Escape gives up. */
export function TextEditor({
  label,
  initial = "",
  action,
  allowsBlank,
  children,
  onSave,
  onClose,
}: TextEditorProps): ReactNode {
  const overlay = useChatOverlay();
  const noteId = useId();
  const [failure, setFailure] = useState<Failure>();
  const strings = useStrings();
  const [draft, setDraft] = useState(initial);
  const [isSaving, setSaving] = useState(false);
  const field = useRef<HTMLTextAreaElement>(null);
  const canSave = !isSaving && (allowsBlank || draft.trim() !== "");
  const frame = useRef<HTMLDivElement>(null);
  useTopInView(frame);
  useFitToText(field, draft);
  useBrowserLayoutEffect(() => {
    field.current?.focus();
    field.current?.setSelectionRange(field.current.value.length, field.current.value.length);
  }, []);

  function save(): void {
    if (!canSave) return;
    field.current?.focus();
    setSaving(true);
    setFailure(undefined);
    onSave(draft.trim(), field.current).then(onClose, (thrown) => {
      setSaving(false);
      setFailure(takeFailure(overlay, thrown));
      field.current?.focus();
    });
  }

  useKeys(field, (event) => {
    const act = event.key === "Escape" ? onClose : isSendKey(event) ? save : undefined;
    if (!act) return;
    event.preventDefault();
    act();
  });

  return (
    <KeyedRoot element={frame} className="sc-editor">
      <textarea
        ref={field}
        className="sc-draft"
        rows={1}
        dir={draft ? "auto" : undefined}
        aria-label={label}
        aria-describedby={children ? noteId : undefined}
        placeholder={label}
        value={draft}
        onInput={(event) => setDraft(event.currentTarget.value)}
      />
      {children && (
        <div id={noteId} className="sc-meta">
          {children}
        </div>
      )}
      <Problem failure={failure} />
      <div className="sc-buttons">
        <Button label={strings.cancel} onClick={onClose} />
        <Button label={action} primary disabled={!canSave} onClick={save} />
      </div>
    </KeyedRoot>
  );
}
