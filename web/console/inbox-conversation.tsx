import { type KeyboardEvent, type ReactNode, useEffect, useRef } from "react";
import { type Handoff, HandoffOrigin, HandoffState, type LogRecord } from "sidecall/protocol";
import { handBack, renewHold, sendDraft, setDraft, takeOver, useSeat } from "./desk.js";
import { useMoment } from "./moment.js";
import { onSubmit, Problem, When } from "./parts.js";
import { useRights } from "./rights.js";
import { hrefOf } from "./route.js";
import { UserLink } from "./sessions-page.js";
import { Transcript } from "./transcript.js";
import { useAction } from "./use-loaded.js";
import { useLog } from "./use-log.js";

const nameKey = "sidecall-operator";

export function InboxConversation({ sessionId }: { sessionId: string }): ReactNode {
  const { records, error } = useLog(sessionId);
  const { draft } = useSeat(sessionId);
  return (
    <section className="attended card" aria-label="Open conversation">
      <a className="back" href={hrefOf("inbox")}>
        Back to the inbox
      </a>
      <When loaded={{ value: records, error }}>{(records) => <Conversation {...{ sessionId, records }} />}</When>
      {error && !records && draft && (
        <div className="reply">
          <textarea
            aria-label="Reply"
            dir="auto"
            value={draft}
            onChange={(event) => setDraft(sessionId, event.target.value)}
          />
        </div>
      )}
    </section>
  );
}

function Conversation({ sessionId, records }: { sessionId: string; records: readonly LogRecord[] }): ReactNode {
  const moment = useMoment(records, records.length - 1);
  const { title, handoff, items } = moment.timeline;
  const { agent, userId = "", tenantId = "" } = records[0]?.owner ?? {};
  const rights = useRights();
  const { outbox } = useSeat(sessionId);
  // The conversation may show a reply before the answer to its request has come.
  const unsent = outbox.filter(({ requestId }) => !items.some((item) => item.requestId === requestId));
  return (
    <>
      <div className="about">
        <h2 dir="auto">{title || "Untitled"}</h2>
        <a href={hrefOf("session", { id: sessionId })}>Steps and events</a>
        <p className="muted">
          {agent} with <UserLink userId={userId} tenantId={tenantId} />
        </p>
        {handoff?.reason && (
          <p>
            <span className="muted">The assistant's note:</span> <bdi>{handoff.reason}</bdi>
          </p>
        )}
      </div>
      <Transcript sessionId={sessionId} records={records} moment={moment} />
      <div className="reply">
        {unsent.map(({ requestId, text }) => (
          <p key={requestId} className="unsent">
            <span className="muted">Sending…</span> <bdi>{text}</bdi>
          </p>
        ))}
        {rights?.mayReply && <Controls sessionId={sessionId} handoff={handoff} />}
        {rights?.mayReply === false && (
          <p className="muted" role="status">
            {statusOf(handoff)} This token can only read.
          </p>
        )}
      </div>
    </>
  );
}

function Controls({ sessionId, handoff }: { sessionId: string; handoff: Handoff | undefined }): ReactNode {
  const { holdId, bidId, draft, outbox, problem } = useSeat(sessionId);
  const action = useAction();
  const field = useRef<HTMLTextAreaElement>(null);
  // The log says that the handoff has changed, but only the server knows whose hold that leaves.
  // biome-ignore lint/correctness/useExhaustiveDependencies: the handoff is the occasion
  useEffect(() => void renewHold(sessionId), [sessionId, handoff?.state, handoff?.operatorName]);
  useEffect(() => {
    if (holdId) field.current?.focus();
  }, [holdId]);

  const onTakeOver = onSubmit(({ name = "" }) =>
    action.run(() => {
      localStorage.setItem(nameKey, name);
      return takeOver(sessionId, name);
    }),
  );
  function onKeyDown(event: KeyboardEvent): void {
    // Safari ends a composition before it reports the Enter that ended it, and gives that the code 229.
    if (!holdId || event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing || event.keyCode === 229)
      return;
    event.preventDefault();
    sendDraft(sessionId);
  }

  return (
    <>
      <Problem text={action.error ?? problem} />
      <textarea
        ref={field}
        aria-label="Reply"
        dir="auto"
        rows={2}
        placeholder={holdId ? "Write a reply. Markdown works." : "Write a reply now, and send it once you take over."}
        value={draft}
        onChange={(event) => setDraft(sessionId, event.target.value)}
        onKeyDown={onKeyDown}
      />
      <form key={holdId} className="reply-bar" onSubmit={onTakeOver}>
        <p className="muted" role="status">
          {holdId ? "You have this conversation. Enter sends, and Shift+Enter adds a line." : statusOf(handoff)}
        </p>
        {holdId ? (
          <>
            <button
              type="button"
              disabled={action.isBusy || outbox.length > 0}
              onClick={() => action.run(() => handBack(sessionId))}
            >
              Hand back
            </button>
            <button type="button" className="primary" disabled={!draft.trim()} onClick={() => sendDraft(sessionId)}>
              Send
            </button>
          </>
        ) : (
          (handoff?.state !== HandoffState.HELD || bidId) && (
            <>
              <label>
                Your name
                <input name="name" required pattern=".*\S.*" defaultValue={localStorage.getItem(nameKey) ?? ""} />
              </label>
              <button type="submit" className="primary" disabled={action.isBusy}>
                Take over
              </button>
            </>
          )
        )}
      </form>
    </>
  );
}

function statusOf(handoff: Handoff | undefined): string {
  if (handoff?.state === HandoffState.HELD) return `${handoff.operatorName} has this conversation.`;
  if (handoff?.state !== HandoffState.WAITING) return "The assistant has this conversation.";
  return handoff.origin === HandoffOrigin.USER ? "The user asked for a person." : "The assistant asked for a person.";
}
