import type { ReactNode } from "react";
import { type LogRecord, type ToolCall, ToolCallState } from "sidecall/protocol";
import { dateAndTime, wordsOf } from "./format.js";
import { Badge, Table } from "./parts.js";

/** Each call that asked, even one that an edit has since taken out of the timeline. */
export function Approvals({ records }: { records: readonly LogRecord[] }): ReactNode {
  const calls = new Map<string, ToolCall>();
  for (const { kind } of records.flatMap(({ events }) => events)) {
    if (kind.case !== "item" || kind.value.content.case !== "toolCall") continue;
    const call = kind.value.content.value;
    if (call.state === ToolCallState.AWAITING_APPROVAL || calls.has(call.callId)) calls.set(call.callId, call);
  }
  return (
    <div className="scrolls">
      <Table heads={["Call", "Decision", "By", "When"]} empty="No call has asked for approval.">
        {[...calls.values()].map(({ callId, name, inputJson, approval, state }) => (
          <tr key={callId}>
            <td className="wide">
              {name} <code className="muted">{inputJson}</code>
            </td>
            <td>
              <Badge>{approval ? (approval.approved ? "approved" : "denied") : wordsOf(ToolCallState, state)}</Badge>
            </td>
            <td>
              <span className="id" title={approval?.userId}>
                {approval?.userId}
              </span>
            </td>
            <td className="muted">{dateAndTime(approval?.decideTime)}</td>
          </tr>
        ))}
      </Table>
    </div>
  );
}
