import { type ReactNode, useCallback, useRef, useState } from "react";
import type { ApproveOptions } from "../client/approvals.js";
import { changedPositions, editableFieldsOf, editOf, type Texts } from "../client/edits.js";
import { isFinal } from "../client/errors.js";
import type { ToolCallItem } from "../client/state.js";
import type { JsonObject } from "../contract/schema.js";
import { ApprovalButtons } from "./approval-buttons.js";
import { FormControl } from "./form-control.js";
import { Problem, takeFailure } from "./problem.js";
import { useChatOverlay } from "./provider.js";
import { useFormCheck } from "./use-form-check.js";

/** Sends the person's answer, and resolves to whether the server has taken it. */
type Answer = (send: () => Promise<void>) => Promise<boolean>;

/** The parts of a card that take a decision. A card may put them anywhere, or leave the editor out. */
export function useApproval(item: ToolCallItem, answer: Answer, isAnswering: boolean) {
  const overlay = useChatOverlay();
  const [isEdited, setEdited] = useState(false);
  const editor = useRef<{ form: HTMLFormElement; initial: Texts }>(undefined);
  const isWaiting = item.status === "awaiting-approval";
  const fields = isWaiting ? editableFieldsOf(item) : [];
  const check = useFormCheck(fields);
  const attach = useCallback((form: HTMLFormElement | null) => {
    editor.current = form ? { form, initial: textsIn(form) } : undefined;
  }, []);

  /** What the person has changed. If that is not valid, the card says so, and this gives undefined. */
  function readEdit(): JsonObject | undefined {
    if (!editor.current || !isEdited) return {};
    const { form, initial } = editor.current;
    if (!check.passes(form)) return undefined;
    const edit = editOf(fields, initial, textsIn(form));
    if ("input" in edit) return edit.input;
    check.blame(form, edit.invalid);
  }

  async function approve(options?: ApproveOptions): Promise<boolean> {
    const edit = readEdit();
    if (!edit) return false;
    const input = { ...edit, ...options?.input };
    const hasEdit = Object.keys(input).length > 0;
    const how = { input: hasEdit ? input : undefined, remember: options?.remember };
    return decide(() => overlay.approve(item.callId, how));
  }

  /** A refusal is about this card, so it shows here and not under the conversation. */
  function decide(send: () => Promise<void>): Promise<boolean> {
    check.clear();
    return answer(() =>
      send().catch((thrown) => {
        if (isFinal(thrown)) check.refuse(editor.current?.form, takeFailure(overlay, thrown));
        throw thrown;
      }),
    );
  }

  // Plain JavaScript may write `onClick={deny}`, which passes an event.
  const deny = (reason?: string): Promise<boolean> =>
    decide(() => overlay.deny(item.callId, typeof reason === "string" ? reason : undefined));

  function noteEdit(): void {
    check.clear();
    const { form, initial = [] } = editor.current ?? {};
    setEdited(form !== undefined && changedPositions(initial, textsIn(form)).length > 0);
  }

  const decision = { approve, deny, isValid: () => readEdit() !== undefined };
  const parts: Record<"buttons" | "editor" | "error", ReactNode> = {
    buttons: isWaiting && <ApprovalButtons item={item} {...{ decision, isEdited, isAnswering }} />,
    editor: fields.length > 0 && (
      // Enter in a field must not approve.
      <form
        ref={attach}
        className="sc-form"
        noValidate
        data-edited={isEdited || undefined}
        onInput={noteEdit}
        onChange={noteEdit}
        onSubmit={(event) => {
          event.preventDefault();
          event.stopPropagation();
        }}
      >
        {fields.map((field, position) => (
          <FormControl key={field.name} field={field} name={`${position}`} problem={check.problemOf(field)} />
        ))}
      </form>
    ),
    error: isWaiting && <Problem failure={check.failure} />,
  };
  return { approve, deny, ...parts };
}

/** The form has one child for each field. */
function textsIn(form: HTMLFormElement): Texts {
  const data = new FormData(form);
  return [...form.children].map((_, position) => data.getAll(`${position}`) as string[]);
}
