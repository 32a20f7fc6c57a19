import type { ReactNode } from "react";
import { Disclosure } from "./disclosure.js";
import { Fields } from "./fields.js";
import { FormCard } from "./form-card.js";
import { Icon } from "./icon.js";
import type { FormProps } from "./parts.js";
import { useStrings } from "./provider.js";
import { fill } from "./strings.js";

/** A backend tool's question: a form while it is open, and then one line, with the answer behind it. */
export function Form({ item, settle }: FormProps): ReactNode {
  const strings = useStrings();
  const { status, title, form, result } = item;
  if (status === "requested") return <FormCard item={item} settle={settle} />;
  const isAnswered = status === "succeeded";
  const sentence = isAnswered ? strings.answered : status === "denied" ? strings.declined : strings.unanswered;
  const summary = (
    <>
      <Icon name={isAnswered ? "check" : "close"} />
      <span className="sc-sentence">{fill(sentence, title)}</span>
    </>
  );
  return (
    <div className="sc-step">
      <Disclosure summary={summary}>
        {() => (
          <div className="sc-inside">
            <div className="sc-question" dir="auto">
              {form?.message}
            </div>
            {result !== undefined && <Fields value={result} />}
          </div>
        )}
      </Disclosure>
    </div>
  );
}
