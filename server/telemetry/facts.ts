import { timestampMs } from "@bufbuild/protobuf/wkt";
import { type Item, NoticeKind } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { type ToolCall, ToolCallState, ToolMode } from "../../gen/ts/sidecall/v1/tool_pb.js";
import type { Change } from "../engine/change.js";
import { detailsOf } from "../engine/state.js";

// What the console's charts and the traces must agree on.

const failures = [ToolCallState.FAILED, ToolCallState.TIMED_OUT, ToolCallState.OUTCOME_UNKNOWN];

export function hasFailed(call: ToolCall): boolean {
  return failures.includes(call.state);
}

/** Whether the item says that its run has failed. The run's own state does not, if the queue then takes over. */
export function endsRunInFailure({ content }: Item): boolean {
  return content.case === "notice" && [NoticeKind.RUN_FAILED, NoticeKind.LIMIT_REACHED].includes(content.value.kind);
}

/** The name of a tool of the agent's own. Any other is text from a page or the model, so it is left out of sums. */
export function ownToolName({ state }: Change, { id }: Item, { name, mode }: ToolCall): string {
  const policy = detailsOf(state, id)?.policy;
  const byPage = policy
    ? policy.declaredByPage
    : state.page?.manifest?.tools.find((tool) => tool.name === name)?.declaration;
  return mode === ToolMode.UNSPECIFIED || byPage ? "" : name;
}

/** For a call whose start this server did not see: when it was approved, or else written. */
export function earliestStartOf({ createTime }: Item, { approval }: ToolCall): number {
  const time = approval?.decideTime ?? createTime;
  return time ? timestampMs(time) : 0;
}
