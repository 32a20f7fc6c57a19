import { type ReactNode, useEffect, useState } from "react";
import { HandoffState, type OpenHandoff } from "sidecall/protocol";
import { handoffs } from "./api.js";
import { type Seat, unsentText, useSeats } from "./desk.js";
import { InboxConversation } from "./inbox-conversation.js";
import { When } from "./parts.js";
import { hrefOf, type Route } from "./route.js";
import { type Handoffs, useHandoffs } from "./use-handoffs.js";
import { listRefreshMs, useLoaded } from "./use-loaded.js";

/** A wait of this many seconds stands out. */
const longWait = 120;

export function InboxPage({ query: { session } }: Route): ReactNode {
  const loaded = useHandoffs();
  return (
    <div className="inbox" data-open={Boolean(session)}>
      <div className="queue">
        <h1>Inbox</h1>
        <When loaded={loaded}>{(found) => <Queue {...found} current={session} />}</When>
      </div>
      {session ? (
        <InboxConversation key={session} sessionId={session} />
      ) : (
        <p className="card muted nothing-open">Choose a conversation to read it and take over.</p>
      )}
    </div>
  );
}

function Queue({ open, hasMore, readTime, current }: Handoffs & { current?: string }): ReactNode {
  const seats = useSeats();
  const secondsSince = Math.max(0, Math.floor((useNow() - readTime) / 1_000));
  const isMine = ({ summary }: OpenHandoff): boolean => Boolean(seats[summary?.id ?? ""]?.holdId);
  const held = open.filter(({ handoff }) => handoff?.state === HandoffState.HELD);
  const groups = {
    Yours: held.filter(isMine),
    Waiting: open.filter(({ handoff }) => handoff?.state === HandoffState.WAITING),
    "With others": held.filter((each) => !isMine(each)),
  };
  const strays = Object.entries(seats).filter(
    ([id, seat]) => unsentText(seat) && !open.some(({ summary }) => summary?.id === id),
  );
  useCountInTitle(waitingCountOf(open, seats));
  return (
    <nav className="card scrolls" aria-label="Handoffs">
      {Object.entries(groups).map(
        ([name, group]) =>
          (group.length > 0 || name === "Waiting") && (
            <section key={name} aria-label={name}>
              <h2>
                {name} <span className="muted">{group.length}</span>
              </h2>
              {group.length === 0 && <p className="muted empty">Nobody is waiting for a person.</p>}
              {group.map((each) => (
                <Row
                  key={each.summary?.id}
                  open={each}
                  seconds={each.ageSeconds + secondsSince}
                  isCurrent={each.summary?.id === current}
                  hasDraft={Boolean(seats[each.summary?.id ?? ""]?.draft.trim())}
                />
              ))}
            </section>
          ),
      )}
      {strays.length > 0 && (
        <section aria-label="Other drafts">
          <h2>Other drafts</h2>
          {strays.map(([id, seat]) => (
            <a key={id} href={hrefOf("inbox", { session: id })} aria-current={id === current || undefined}>
              <span dir="auto">{unsentText(seat)}</span>
            </a>
          ))}
        </section>
      )}
      {hasMore && <p className="muted empty">These are the {open.length} oldest. Later ones show as these end.</p>}
    </nav>
  );
}

interface RowProps {
  open: OpenHandoff;
  seconds: number;
  isCurrent: boolean;
  hasDraft: boolean;
}

function Row({ open, seconds, isCurrent, hasDraft }: RowProps): ReactNode {
  const { summary, userId, tenantId, handoff, awaitsReply } = open;
  const isWaiting = handoff?.state === HandoffState.WAITING;
  return (
    <a href={hrefOf("inbox", { session: summary?.id })} aria-current={isCurrent || undefined}>
      <b dir="auto">{summary?.title || "Untitled"}</b>
      <time dateTime={`PT${seconds}S`} data-long={isWaiting && seconds >= longWait}>
        {ageOf(seconds)}
      </time>
      {handoff?.reason && <span dir="auto">{handoff.reason}</span>}
      <span className="muted">
        <bdi>{userId}</bdi>
        {tenantId && ` in ${tenantId}`}
      </span>
      {(!isWaiting || hasDraft) && (
        <span className="marks">
          {!isWaiting && <bdi className="badge">{handoff?.operatorName}</bdi>}
          {!isWaiting && awaitsReply && <span className="badge owed">needs a reply</span>}
          {hasDraft && <span className="badge">draft</span>}
        </span>
      )}
    </a>
  );
}

function ageOf(seconds: number): string {
  const [minutes, hours] = [Math.floor(seconds / 60), Math.floor(seconds / 3_600)];
  if (hours >= 48) return `${Math.floor(hours / 24)} days`;
  if (hours > 0) return `${hours} h ${minutes % 60} min`;
  return minutes > 0 ? `${minutes} min` : `${seconds} s`;
}

function useNow(): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 1_000);
    return () => clearInterval(timer);
  }, []);
  return now;
}

/** For an operator who works in another tab. */
function useCountInTitle(count: number): void {
  useEffect(() => {
    const { title } = document;
    if (count > 0) document.title = `(${count}) ${title}`;
    return () => {
      document.title = title;
    };
  }, [count]);
}

/** For the menu. It holds no request open, since a browser has only six for all of its tabs on HTTP/1.1. */
export function WaitingCount(): ReactNode {
  const seats = useSeats();
  const page = useLoaded(handoffs.listHandoffs, { pageSize: 200 }, listRefreshMs).value;
  const count = waitingCountOf(page?.handoffs ?? [], seats);
  if (count === 0) return null;
  return (
    <span className="badge owed waiting-count">
      {count}
      {page?.nextPageToken && "+"} waiting
    </span>
  );
}

/** The users who wait for anyone, or for this operator's reply. */
function waitingCountOf(open: readonly OpenHandoff[], seats: Record<string, Seat>): number {
  return open.filter(
    ({ summary, handoff, awaitsReply }) =>
      handoff?.state === HandoffState.WAITING || (awaitsReply && seats[summary?.id ?? ""]?.holdId),
  ).length;
}
