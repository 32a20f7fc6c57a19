import type { Timestamp } from "@bufbuild/protobuf/wkt";
import { type ReactNode, useEffect, useMemo, useRef } from "react";
import { type LogRecord, type ModelFailure, NoticeKind, type Step, type Usage } from "sidecall/protocol";
import { count, timeOfDay } from "./format.js";
import { Badge } from "./parts.js";
import { Prompt } from "./prompt.js";
import { amend } from "./route.js";

interface Row {
  /** Names it in the page's address. */
  key: string;
  name: string;
  badge?: string;
  time: Timestamp | undefined;
  facts: string;
  details(): ReactNode;
}

interface StepsProps {
  sessionId: string;
  records: readonly LogRecord[];
  /** The key of the row that is open. */
  open: string | undefined;
}

/** Each request to a model, and each failure of a run. */
export function Steps({ sessionId, records, open }: StepsProps): ReactNode {
  const rows = useMemo(() => rowsOf(sessionId, records), [sessionId, records]);
  const list = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const summary = open && list.current?.querySelector<HTMLElement>("[data-open=true] > button");
    if (!summary) return;
    summary.focus();
    list.current?.scrollTo(0, summary.parentElement?.offsetTop ?? 0);
  }, [open]);
  return (
    <div ref={list} className="step-list scrolls">
      {rows.length === 0 && <p className="muted empty">No model step has ended.</p>}
      {rows.map(({ key, name, badge, time, facts, details }) => (
        <div key={key} data-open={key === open}>
          <button
            type="button"
            aria-expanded={key === open}
            onClick={() => amend({ step: key === open ? "" : key }, { replace: true })}
          >
            <b>{name}</b> {badge && <Badge>{badge}</Badge>}{" "}
            <span className="muted">
              {timeOfDay(time)} · {facts}
            </span>
          </button>
          {key === open && details()}
        </div>
      ))}
    </div>
  );
}

function rowsOf(sessionId: string, records: readonly LogRecord[]): Row[] {
  const rows: Row[] = [];
  // Those since the last step or failure. They belong to whichever comes next.
  let failed: ModelFailure[] = [];
  for (const { cursor, time, events, step, helperCall, unfinishedStep, modelFailure } of records) {
    if (modelFailure) failed.push(modelFailure);
    if (step) {
      const tries = failed.filter(({ stepId }) => stepId === step.id);
      failed = [];
      const details = (): ReactNode => (
        <>
          <ModelFailures requests={tries} />
          <Prompt sessionId={sessionId} stepId={step.id} />
        </>
      );
      const badge = tries.length > 0 ? "retried" : undefined;
      rows.push({ key: String(step.id), name: `Step ${step.id}`, badge, time, facts: factsOf(step), details });
    }
    if (helperCall) {
      const details = (): ReactNode => <p className="muted">A request beside the steps. Its prompt is not kept.</p>;
      rows.push({
        key: `helper-${cursor}`,
        name: `Helper: ${helperCall.purpose}`,
        time,
        facts: factsOf(helperCall),
        details,
      });
    }
    if (unfinishedStep && !modelFailure) {
      const details = (): ReactNode => <p className="muted">It was stopped or cut off, so its prompt is not kept.</p>;
      const name = unfinishedStep.purpose ? `Helper: ${unfinishedStep.purpose}` : `Step ${unfinishedStep.id}`;
      rows.push({ key: `cut-${cursor}`, name, badge: "unfinished", time, facts: factsOf(unfinishedStep), details });
    }
    for (const { kind } of events) {
      if (kind.case !== "item" || kind.value.content.case !== "notice") continue;
      const { kind: occasion, text, errorId } = kind.value.content.value;
      if (occasion !== NoticeKind.RUN_FAILED && occasion !== NoticeKind.LIMIT_REACHED) continue;
      const stepId = failed.at(-1)?.stepId;
      const tries = failed.filter((request) => request.stepId === stepId);
      failed = [];
      const details = (): ReactNode => (
        <>
          <ModelFailures requests={tries} />
          {errorId && (
            <p className="muted">
              The server's log has the whole error under the id <code className="token">{errorId}</code>
            </p>
          )}
        </>
      );
      const name = stepId ? `Step ${stepId}` : "Run";
      rows.push({ key: `failure-${kind.value.id}`, name, badge: "failed", time, facts: text, details });
    }
  }
  return rows;
}

function ModelFailures({ requests }: { requests: readonly ModelFailure[] }): ReactNode {
  return requests.map(({ modelId, message, status, providerMessage }, index) => (
    // biome-ignore lint/suspicious/noArrayIndexKey: the list only grows
    <div key={index} className="model-failure">
      <p>
        <b>Try {index + 1}</b>{" "}
        <span className="muted">{[modelId, status && `HTTP ${status}`].filter(Boolean).join(" · ")}</span>
      </p>
      <p dir="auto">{providerMessage || message}</p>
    </div>
  ));
}

function factsOf({ modelId, usage }: Step): string {
  return `${modelId} · ${tokensOf(usage)}`;
}

function tokensOf(usage: Usage | undefined): string {
  if (!usage?.inputTokens && !usage?.outputTokens) return "no tokens reported";
  const { cachedInputTokens: from, cacheWriteInputTokens: into } = usage;
  const cache = from || into ? ` (${count(from)} from the cache, ${count(into)} into it)` : "";
  return `${usage.estimated ? "about " : ""}${count(usage.inputTokens)} tokens read${cache}, ${count(usage.outputTokens)} written`;
}
