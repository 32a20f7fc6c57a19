import type { ReactNode } from "react";
import type { ToolCallItem, ToolCallStatus } from "../client/state.js";
import type { JsonObject } from "../contract/schema.js";
import { isWaiting, noteOn, sentenceOf } from "./call-words.js";
import { scrolls } from "./code-block.js";
import { Disclosure } from "./disclosure.js";
import { Fields } from "./fields.js";
import { Icon, type IconName } from "./icon.js";
import type { ToolCardProps } from "./parts.js";
import { useStrings } from "./provider.js";

const icons: Partial<Record<ToolCallStatus, IconName>> = {
  preparing: "spinner",
  requested: "spinner",
  executing: "spinner",
  succeeded: "check",
  denied: "close",
  cancelled: "close",
  "timed-out": "close",
};

/** As rows, a longer value would fill the chat, and be slow to draw. */
const rowsLength = 2_000;

/** The default look of a call: a card while it waits for the person, and otherwise one line that opens. */
export function ToolCard(props: ToolCardProps): ReactNode {
  return props.buttons ? <Request {...props} /> : <Step item={props.item} />;
}

function Request({ item, buttons, editor }: ToolCardProps): ReactNode {
  const strings = useStrings();
  const { input, summary, terms } = item;
  const fixed = Object.entries(input).filter(([name]) => !(editor && terms?.editable.includes(name)));
  return (
    <div className="sc-card sc-ask" data-asking>
      <div className="sc-asking">
        <Icon name={item.status === "awaiting-approval" ? "shield" : "alert"} />
        <Sentence item={item} subject={item.title} />
      </div>
      {summary ? (
        <div className="sc-headline" dir="auto">
          {summary}
        </div>
      ) : (
        fixed.length > 0 && <Fields value={Object.fromEntries(fixed)} schema={terms?.schema} />
      )}
      {editor}
      {Object.keys(input).length > 0 && (
        <Disclosure summary={strings.details}>
          {() => (
            <div className="sc-inside">
              {editor && <div className="sc-part">{strings.proposed}</div>}
              {summary ? <Fields value={input} schema={terms?.schema} /> : <Json value={input} />}
            </div>
          )}
        </Disclosure>
      )}
      <div className="sc-buttons">{buttons}</div>
    </div>
  );
}

function Step({ item }: { item: ToolCallItem }): ReactNode {
  const strings = useStrings();
  const { status, input, proposedInput, result, terms } = item;
  const note = noteOn(item, strings);
  const line = (
    <>
      <Icon name={(item.cancelCause || isWaiting(item) ? "clock" : icons[status]) ?? "alert"} />
      <Sentence item={item} subject={item.summary ?? item.title} />
    </>
  );
  return (
    <div className="sc-step" data-trouble={status === "failed" || status === "outcome-unknown" || undefined}>
      <Disclosure summary={line}>
        {() => (
          <div className="sc-inside">
            <Part label={strings.input} value={input} schema={terms?.schema} />
            <Part label={strings.proposed} value={proposedInput} schema={terms?.schema} />
            <Part label={strings.result} value={result} />
          </div>
        )}
      </Disclosure>
      {note && (
        <div className="sc-reason" dir="auto">
          {note}
        </div>
      )}
    </div>
  );
}

function Sentence({ item, subject }: { item: ToolCallItem; subject: string }): ReactNode {
  const strings = useStrings();
  const sentence = sentenceOf(item, strings);
  const [before, after] = sentence.split("{}");
  // To the eye, the tick says as much as "Done:", and a column of such labels reads like a log.
  const isLabel = sentence === strings.callStatus.succeeded && /[:：]\s*{}$/.test(sentence);
  return (
    <span className="sc-sentence">
      {isLabel ? <span className="sc-spoken">{before}</span> : before}
      <bdi className="sc-name">{subject}</bdi>
      {after}
    </span>
  );
}

function Part({ label, value, schema }: { label: string; value: unknown; schema?: JsonObject }): ReactNode {
  if (value === undefined) return null;
  return (
    <div>
      <div className="sc-part">{label}</div>
      {JSON.stringify(value).length > rowsLength ? (
        <Json value={value} />
      ) : (
        <div className="sc-question sc-sentence">
          <Fields value={value} schema={schema} />
        </div>
      )}
    </div>
  );
}

function Json({ value }: { value: unknown }): ReactNode {
  return (
    <pre className="sc-json" {...scrolls}>
      {JSON.stringify(value, null, 2)}
    </pre>
  );
}
