import type { ReactNode } from "react";
import { type Approval, Decider, type LogRecord, type ToolCall, ToolCallState } from "sidecall/protocol";
import { dateAndTime, shortTime, wordsOf } from "./format.js";
import { Badge, Table } from "./parts.js";

const deciders: Partial<Record<Decider, string>> = {
  [Decider.USER]: "the user",
  [Decider.BACKEND]: "the app's backend",
  [Decider.GRANT]: "an earlier “always allow”",
};

/** Who decided what. A decision from 0.1.0 does not say who made it. */
export function decisionOf({ approved, decider, proposedInputJson, reason }: Approval): string {
  const by = deciders[decider] ? ` by ${deciders[decider]}` : "";
  return `${approved ? "Approved" : "Declined"}${by}${proposedInputJson && ", with changes"}${reason ? `: ${reason}` : "."}`;
}

/** Each call that needed approval, even one that an edit has since taken out of the timeline. */
export function Approvals({ records }: { records: readonly LogRecord[] }): ReactNode {
  const calls = new Map<string, ToolCall>();
  for (const { kind } of records.flatMap(({ events }) => events)) {
    if (kind.case !== "item" || kind.value.content.case !== "toolCall") continue;
    const call = kind.value.content.value;
    if (call.state === ToolCallState.AWAITING_APPROVAL || call.approval || calls.has(call.callId))
      calls.set(call.callId, call);
  }
  return (
    <div className="scrolls">
      <Table heads={["Call", "Decision", "By", "When"]} empty="No call has asked for approval.">
        {[...calls.values()].map(({ callId, name, inputJson, approval, state }) => (
          <tr key={callId}>
            <td className="wide">
              {name} <code className="muted">{inputJson}</code>
              {approval?.proposedInputJson && (
                <div className="muted">
                  Edited. The model proposed <code>{approval.proposedInputJson}</code>
                </div>
              )}
              {approval?.reason && <div className="muted">Reason: {approval.reason}</div>}
            </td>
            <td>
              <Badge>{approval ? (approval.approved ? "approved" : "denied") : wordsOf(ToolCallState, state)}</Badge>
            </td>
            <td>{approval && (deciders[approval.decider] ?? "not recorded")}</td>
            <td className="muted" title={dateAndTime(approval?.decideTime)}>
              {shortTime(approval?.decideTime)}
            </td>
          </tr>
        ))}
      </Table>
    </div>
  );
}
