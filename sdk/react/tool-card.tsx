import type { ReactNode } from "react";
import type { ToolCallItem, ToolCallStatus } from "../client/state.js";
import { scrolls } from "./code-block.js";
import { Disclosure } from "./disclosure.js";
import { Icon, type IconName } from "./icon.js";
import type { ToolCardProps } from "./parts.js";
import { useStrings } from "./provider.js";
import type { Strings } from "./strings.js";

const icons: Partial<Record<ToolCallStatus, IconName>> = {
  preparing: "spinner",
  requested: "spinner",
  executing: "spinner",
  succeeded: "check",
  denied: "close",
  cancelled: "close",
};

/** The default look of a call: one sentence, with the JSON behind it. */
export function ToolCard({ item, buttons }: ToolCardProps): ReactNode {
  const strings = useStrings();
  const { status, input, result, reason } = item;
  const [before, after] = sentenceOf(item, strings).split("{}");
  const summary = (
    <>
      <Icon name={(!buttons && (item.cancelCause ? "history" : icons[status])) || "alert"} />
      <span className="sc-sentence">
        {before}
        <b className="sc-name">{item.title}</b>
        {after}
      </span>
    </>
  );
  return (
    <div className="sc-card" data-asking={buttons ? true : undefined}>
      <Disclosure summary={summary}>
        {() => (
          <>
            <Json label={strings.input} value={input} />
            <Json label={strings.result} value={result} />
            <Json label={strings.reason} value={reason} />
          </>
        )}
      </Disclosure>
      {/* Other reasons are worded for the model, and add little to the sentence. */}
      {reason && status === "failed" && item.mode && <div className="sc-reason">{reason}</div>}
      {buttons && Object.keys(input).length > 0 && <Fields value={input} />}
      {buttons && <div className="sc-buttons">{buttons}</div>}
    </div>
  );
}

function sentenceOf({ mode, status, cancelCause }: ToolCallItem, strings: Strings): string {
  if (status === "cancelled" && cancelCause) return strings.notRun[cancelCause];
  if (!mode && status !== "preparing") return strings.unknownTool;
  return mode === "human" && status === "requested" ? strings.unanswerable : strings.callStatus[status];
}

function Json({ label, value }: { label: string; value: unknown }): ReactNode {
  return value === undefined ? null : (
    <pre className="sc-json" {...scrolls}>{`${label}: ${JSON.stringify(value, null, 2)}`}</pre>
  );
}

/** Any JSON value as labelled rows. Nothing is cut or folded, since this is what a person consents to. */
export function Fields({ value }: { value: unknown }): ReactNode {
  const entries = typeof value === "object" && value ? Object.entries(value) : [];
  if (entries.length === 0) return (typeof value === "string" && value) || JSON.stringify(value);
  return (
    <dl className="sc-fields">
      {entries.map(([key, member], index) => (
        <div key={key} className="sc-field">
          <dt className="sc-key">{Array.isArray(value) ? index + 1 : key}</dt>
          <dd className="sc-value" dir="auto">
            <Fields value={member} />
          </dd>
        </div>
      ))}
    </dl>
  );
}
