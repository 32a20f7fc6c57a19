import { type Item, NoticeKind } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { type ToolCall, ToolCallState } from "../../gen/ts/sidecall/v1/tool_pb.js";

// What the console's charts, its search and the traces all count as a failure.

const failures = [ToolCallState.FAILED, ToolCallState.TIMED_OUT, ToolCallState.OUTCOME_UNKNOWN];

export function hasFailed(call: ToolCall): boolean {
  return failures.includes(call.state);
}

/** Whether the item says that its run has failed. The run's own state does not, if the queue then takes over. */
export function endsRunInFailure({ content }: Item): boolean {
  return content.case === "notice" && [NoticeKind.RUN_FAILED, NoticeKind.LIMIT_REACHED].includes(content.value.kind);
}
