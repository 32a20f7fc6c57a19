import { type ReactNode, type SyntheticEvent, useRef } from "react";
import { noFailure } from "../client/errors.js";
import { answerTo, fieldsOf } from "../client/form-fields.js";
import type { ToolOutcome } from "../client/outcome.js";
import { Button } from "./button.js";
import { FormControl } from "./form-control.js";
import { FormLink } from "./form-link.js";
import type { FormProps } from "./parts.js";
import { Problem } from "./problem.js";
import { useChatOverlay, useChatState, useStrings } from "./provider.js";
import { fill } from "./strings.js";
import { useTopInView } from "./top-in-view.js";
import { useFormCheck } from "./use-form-check.js";

/** A backend tool's question, drawn from its JSON Schema. */
export function FormCard({ item, settle }: FormProps): ReactNode {
  const store = useChatOverlay().getStore();
  const strings = useStrings();
  const isSending = useChatState((state) => state.answering.includes(item.callId));
  const { title, form = { message: "", schema: {} } } = item;
  const fields = fieldsOf(form.schema);
  const check = useFormCheck(fields, item.form?.invalidField);
  const frame = useRef<HTMLFormElement>(null);
  useTopInView(frame);

  async function answer(outcome: ToolOutcome): Promise<void> {
    check.clear();
    if (await settle(outcome)) return;
    // The refusal is about this form, so it shows here and not under the conversation.
    const { error, cause } = store.getState();
    if (!error) return;
    store.setState(noFailure);
    check.refuse(frame.current, { error, cause });
  }

  function submit(event: SyntheticEvent<HTMLFormElement>): void {
    event.preventDefault();
    event.stopPropagation();
    if (!check.passes(event.currentTarget)) return;
    const data = new FormData(event.currentTarget);
    const answers = [];
    for (const [position, field] of fields.entries()) {
      try {
        answers.push([field.name, answerTo(field, data.getAll(`${position}`) as string[])]);
      } catch {
        check.blame(event.currentTarget, field);
        return;
      }
    }
    void answer({ result: Object.fromEntries(answers) });
  }

  return (
    <form
      ref={frame}
      className="sc-card sc-form"
      data-asking
      aria-label={title}
      noValidate
      onInput={check.clear}
      onSubmit={submit}
    >
      <div className="sc-asker">
        <span className="sc-sentence">{fill(strings.asks, title)}</span>
        <Button icon="close" label={strings.dismiss} disabled={isSending} onClick={() => answer({ cancelled: true })} />
      </div>
      <div className="sc-question" dir="auto">
        {form.message}
      </div>
      {form.url && <FormLink url={form.url} />}
      {fields.map((field, position) => (
        <FormControl key={field.name} field={field} name={`${position}`} problem={check.problemOf(field)} />
      ))}
      <Problem failure={check.failure} />
      <div className="sc-buttons">
        <Button label={strings.decline} disabled={isSending} onClick={() => answer({ denied: true })} />
        <Button label={form.url ? strings.visited : strings.submit} type="submit" primary disabled={isSending} />
      </div>
    </form>
  );
}
