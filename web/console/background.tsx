import type { ReactNode } from "react";
import { type Item, type ToolCall, ToolCallState } from "sidecall/protocol";
import { dateAndTime, wordsOf } from "./format.js";
import { Badge, Table } from "./parts.js";
import { hrefOf } from "./route.js";

/** The calls that go on apart from the model's steps: in the background, deferred, reminders and subagents. */
export function backgroundOf(items: readonly Item[]) {
  const children = new Map(items.flatMap(({ child }) => (child ? [[child.callItemId, child] as const] : [])).reverse());
  return items.flatMap(({ id, content, child: copied }) => {
    if (content.case !== "toolCall" || copied) return [];
    const [call, child] = [content.value, children.get(id)];
    return call.background || call.deferred || child ? { id, call, child } : [];
  });
}

export function Background({ items }: { items: readonly Item[] }): ReactNode {
  return (
    <div className="scrolls">
      <Table heads={["Call", "Kind", "State"]} empty="No background call, reminder or subagent so far.">
        {backgroundOf(items).map(({ id, call, child }) => (
          <tr key={id}>
            <td className="wide">
              {child ? <a href={hrefOf("session", { id: child.sessionId })}>{call.name}</a> : call.name}{" "}
              <code className="muted">{call.inputJson}</code>
              <div className="muted" dir="auto">
                {newsOf(call)}
              </div>
            </td>
            <td>{child ? "subagent" : call.dueTime ? "reminder" : call.background ? "background" : "deferred"}</td>
            <td>
              <Badge>{stateOf(call)}</Badge>
            </td>
          </tr>
        ))}
      </Table>
    </div>
  );
}

function stateOf({ state, dueTime }: ToolCall): string {
  if (state === ToolCallState.EXECUTING) return dueTime ? "waiting" : "running";
  return state === ToolCallState.SUCCEEDED ? "completed" : wordsOf(ToolCallState, state);
}

function newsOf({ reason, dueTime, expireTime, progress }: ToolCall): string {
  return [
    progress?.share !== undefined && `${Math.round(progress.share * 100)}%`,
    progress?.text,
    dueTime && `Due ${dateAndTime(dueTime)}`,
    expireTime && `Times out ${dateAndTime(expireTime)}`,
    reason,
  ]
    .filter(Boolean)
    .join(" · ");
}
