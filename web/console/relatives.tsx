import { type ReactNode, useMemo } from "react";
import type { LogRecord } from "sidecall/protocol";
import { hrefOf } from "./route.js";

interface RelativesProps {
  parentSessionId: string | undefined;
  records: readonly LogRecord[];
}

/** Links to the session that started this one, and to those of its subagents, which no list shows. */
export function Relatives({ parentSessionId, records }: RelativesProps): ReactNode {
  const children = useMemo(() => {
    const origins = records.flatMap(({ events }) =>
      events.flatMap(({ kind }) => (kind.case === "item" && kind.value.child) || []),
    );
    return [...new Map(origins.map(({ sessionId, agent }) => [sessionId, agent]))];
  }, [records]);
  return (
    <>
      {parentSessionId && (
        <p className="muted">
          A subagent of <a href={hrefOf("session", { id: parentSessionId })}>this session</a>
        </p>
      )}
      {children.length > 0 && (
        <p className="muted">
          Subagents:
          {children.map(([id, agent]) => (
            <span key={id}>
              {" "}
              <a href={hrefOf("session", { id })}>{agent}</a>
            </span>
          ))}
        </p>
      )}
    </>
  );
}
