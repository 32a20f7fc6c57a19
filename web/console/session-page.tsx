import { type ReactNode, useMemo, useState } from "react";
import { type LogRecord, RunState, textFromExportLine } from "sidecall/protocol";
import { inspect, messageOf } from "./api.js";
import { Approvals } from "./approvals.js";
import { Events } from "./events.js";
import { dateAndTime, wordsOf } from "./format.js";
import { Badge, Problem, When } from "./parts.js";
import { Relatives } from "./relatives.js";
import { hrefOf, type Route } from "./route.js";
import { UserLink } from "./sessions-page.js";
import { States } from "./states.js";
import { Steps } from "./steps.js";
import { Transcript, useMoment } from "./transcript.js";
import { useLog } from "./use-log.js";

const tabs = ["Events", "Steps", "Approvals", "State"] as const;

export function SessionPage({ query: { id = "" } }: Route): ReactNode {
  const { records, isLive, error } = useLog(id);
  return (
    <When loaded={{ value: records, error }}>
      {(records) => <Session sessionId={id} records={records} isLive={isLive === true} />}
    </When>
  );
}

interface SessionProps {
  sessionId: string;
  records: readonly LogRecord[];
  isLive: boolean;
}

function Session({ sessionId, records, isLive }: SessionProps): ReactNode {
  // By cursor, since positions shift when the log is compacted. Undefined follows the end.
  const [heldCursor, hold] = useState<number>();
  const [tab, setTab] = useState<(typeof tabs)[number]>("Events");
  const [problem, setProblem] = useState<string>();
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
          <Problem text={problem} />
        </div>
        <button type="button" onClick={() => download(sessionId).catch((error) => setProblem(messageOf(error)))}>
          Export
        </button>
      </div>
      <div className="scrubber card">
        <Badge>{wordsOf(RunState, moment.run?.state ?? 0)}</Badge>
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
      <Transcript {...moment} />
      <section className="inspector card" aria-label="Details">
        <div className="tabs">
          {tabs.map((each) => (
            <button key={each} type="button" aria-pressed={each === tab} onClick={() => setTab(each)}>
              {each}
            </button>
          ))}
        </div>
        {tab === "Events" && <Events records={records} position={position} moveTo={moveTo} />}
        {tab === "Steps" && <Steps sessionId={sessionId} records={records} />}
        {tab === "State" && <States states={moment.states} />}
        {tab === "Approvals" && <Approvals records={records} />}
      </section>
    </div>
  );
}

async function download(sessionId: string): Promise<void> {
  const lines: string[] = [];
  for await (const { line } of inspect.exportSession({ sessionId })) {
    if (line) lines.push(textFromExportLine(line));
  }
  const href = URL.createObjectURL(new Blob(lines, { type: "application/jsonl" }));
  Object.assign(document.createElement("a"), { href, download: `${sessionId}.jsonl` }).click();
  URL.revokeObjectURL(href);
}
