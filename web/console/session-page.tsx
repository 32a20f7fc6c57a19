import { type ReactNode, useMemo, useState } from "react";
import type { LogRecord } from "sidecall/protocol";
import { Approvals } from "./approvals.js";
import { Background, backgroundOf, pendingPostsOf } from "./background.js";
import { Events } from "./events.js";
import { ExportOne } from "./export-buttons.js";
import { dateAndTime, stateWords } from "./format.js";
import { useMoment } from "./moment.js";
import { Badge, When } from "./parts.js";
import { Relatives } from "./relatives.js";
import { useRights } from "./rights.js";
import { amend, hrefOf, type Route } from "./route.js";
import { UserLink } from "./sessions-page.js";
import { States } from "./states.js";
import { Steps } from "./steps.js";
import { Summary } from "./summary.js";
import { Transcript } from "./transcript.js";
import { useLog } from "./use-log.js";
import { userHref } from "./users-page.js";

const tabs = ["Events", "Steps", "Approvals", "Background", "State", "Summary"] as const;

export function SessionPage({ query }: Route): ReactNode {
  const { id = "" } = query;
  const { records, isLive, error } = useLog(id);
  return (
    <When loaded={{ value: records, error }}>
      {(records) => <Session sessionId={id} records={records} isLive={isLive === true} query={query} />}
    </When>
  );
}

interface SessionProps {
  sessionId: string;
  records: readonly LogRecord[];
  isLive: boolean;
  query: Route["query"];
}

function Session({ sessionId, records, isLive, query }: SessionProps): ReactNode {
  // By cursor, since positions shift when the log is compacted. Undefined follows the end.
  const [heldCursor, hold] = useState<number>();
  const tab = tabs.find((each) => each === query.tab) ?? "Events";
  const rights = useRights();
  const last = records.length - 1;
  const position = Math.max(
    0,
    records.findLastIndex(({ cursor }) => cursor <= (heldCursor ?? Infinity)),
  );
  const moveTo = (to: number): void => hold(to < last ? records[to]?.cursor : undefined);
  const moment = useMoment(records, position);
  const title = useMemo(
    () =>
      records.flatMap(({ events }) => events.flatMap(({ kind }) => (kind.case === "title" ? kind.value : []))).at(-1),
    [records],
  );
  const { agent, userId = "", tenantId = "", parentSessionId } = records[0]?.owner ?? {};
  const time = dateAndTime(records[position]?.time);
  const { items, run, states, handoff } = moment.timeline;
  const recap = records.findLast((record, at) => at <= position && record.recap)?.recap;
  const posts = pendingPostsOf(records.slice(0, position + 1));
  const counts: Record<string, number | undefined> = {
    Background: backgroundOf(items).length + posts.length,
    State: states?.length,
    Summary: recap?.endId && 1,
  };

  return (
    <div className="session">
      <div className="heading">
        <div>
          <h1 dir="auto">{title || "Untitled"}</h1>
          <p className="muted">
            <a href={hrefOf("agents", { id: sessionId })}>{agent}</a> with{" "}
            <UserLink userId={userId} tenantId={tenantId} /> · <code>{sessionId}</code>
          </p>
          <Relatives parentSessionId={parentSessionId} records={records} />
        </div>
        <a href={userHref({ userId, tenantId })}>User's data</a>
        {!parentSessionId && rights?.mayReply && (
          <a href={hrefOf("inbox", { session: sessionId })}>Answer in the inbox</a>
        )}
        <ExportOne sessionId={sessionId} />
      </div>
      <div className="scrubber card">
        <Badge>{stateWords(run?.state, handoff?.state)}</Badge>
        <input
          type="range"
          aria-label="History"
          aria-valuetext={`${position + 1} of ${records.length}, ${time}`}
          max={last}
          value={position}
          onChange={(event) => moveTo(event.target.valueAsNumber)}
        />
        <span className="muted">{time}</span>
        <button type="button" aria-pressed={isLive && heldCursor === undefined} onClick={() => moveTo(last)}>
          Live
        </button>
      </div>
      <Transcript sessionId={sessionId} records={records} moment={moment} heldCursor={heldCursor} />
      <section className="inspector card" aria-label="Details">
        <div className="tabs">
          {tabs.map((each) => (
            <button
              key={each}
              type="button"
              aria-pressed={each === tab}
              onClick={() => amend({ tab: each, step: "" }, { replace: true })}
            >
              {each} {counts[each] ? <span className="badge">{counts[each]}</span> : null}
            </button>
          ))}
        </div>
        {tab === "Events" && <Events records={records} position={position} moveTo={moveTo} />}
        {tab === "Steps" && <Steps sessionId={sessionId} records={records} open={query.step} />}
        {tab === "Background" && <Background items={items} posts={posts} />}
        {tab === "State" && <States states={states} />}
        {tab === "Summary" && <Summary recap={recap} />}
        {tab === "Approvals" && <Approvals records={records} />}
      </section>
    </div>
  );
}
