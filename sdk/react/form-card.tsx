import { type ReactNode, type SyntheticEvent, useState } from "react";
import type { ToolOutcome } from "../client/outcome.js";
import { Button } from "./button.js";
import { Disclosure } from "./disclosure.js";
import { FormControl } from "./form-control.js";
import { answerTo, fieldsOf } from "./form-fields.js";
import { Icon } from "./icon.js";
import { keepTyping } from "./keys.js";
import type { FormProps } from "./parts.js";
import { useChatOverlay, useStrings } from "./provider.js";
import { errorSentence, fill } from "./strings.js";
import { Fields } from "./tool-card.js";

/** A backend tool's question, drawn from its JSON Schema. `onClose` dismisses it. */
export function FormCard({ item, settle, onClose }: FormProps & { onClose?(): void }): ReactNode {
  const store = useChatOverlay().getStore();
  const strings = useStrings();
  const [error, setError] = useState("");
  const [isSending, setSending] = useState(false);
  const { status, title, result, form = { message: "", schema: {} } } = item;
  const fields = fieldsOf(form.schema);
  const question = (
    <div className="sc-question" dir="auto">
      {form.message}
    </div>
  );

  async function answer(outcome: ToolOutcome): Promise<void> {
    setSending(true);
    setError("");
    if (await settle(outcome)) return;
    setSending(false);
    // The refusal is about this form, so it shows here and not under the conversation.
    const { error, cause } = store.getState();
    store.setState({ error: undefined, cause: undefined });
    setError(errorSentence(strings, error ?? "", cause));
  }

  function submit(event: SyntheticEvent<HTMLFormElement>): void {
    event.preventDefault();
    const data = new FormData(event.currentTarget);
    const answers = [];
    for (const [position, field] of fields.entries()) {
      try {
        answers.push([field.name, answerTo(field, data.getAll(`${position}`) as string[])]);
      } catch {
        setError(fill(strings.invalidField, field.label));
        return;
      }
    }
    void answer({ result: Object.fromEntries(answers) });
  }

  if (status !== "requested") {
    const isAnswered = status === "succeeded";
    const sentence = isAnswered ? strings.answered : strings.unanswered;
    const summary = (
      <>
        <Icon name={isAnswered ? "check" : "close"} />
        <span className="sc-sentence">{fill(sentence, title)}</span>
      </>
    );
    return (
      <div className="sc-card">
        <Disclosure summary={summary}>
          {() => (
            <>
              {question}
              {result !== undefined && <Fields value={result} />}
            </>
          )}
        </Disclosure>
      </div>
    );
  }
  return (
    <form className="sc-card sc-form" data-asking aria-label={title} onSubmit={submit} onKeyDown={keepTyping}>
      <div className="sc-asker">
        <span className="sc-sentence">{fill(strings.asks, title)}</span>
        <Button icon="close" label={strings.dismiss} disabled={isSending} onClick={onClose} />
      </div>
      {question}
      {fields.map((field, position) => (
        <FormControl key={field.name} field={field} name={`${position}`} />
      ))}
      {error && (
        <div className="sc-error" role="alert">
          {error}
        </div>
      )}
      <div className="sc-buttons">
        <Button label={strings.decline} disabled={isSending} onClick={() => answer({ denied: true })} />
        <Button label={strings.submit} type="submit" primary disabled={isSending} />
      </div>
    </form>
  );
}
