import { timestampMs } from "@bufbuild/protobuf/wkt";
import type { Item } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import type { ToolCall } from "../../gen/ts/sidecall/v1/tool_pb.js";
import type { Change } from "../engine/change.js";
import { isOwnTool } from "../engine/own-tool.js";
import { detailsOf } from "../engine/state.js";

// What the console's charts and the traces must agree on.

/** The name of a tool of the agent's own. Any other is text from a page or the model, so it is left out of sums. */
export function ownToolName({ state }: Change, { id }: Item, call: ToolCall): string {
  return isOwnTool(state, detailsOf(state, id), call) ? call.name : "";
}

/** For a call whose start this server did not see: when it was approved, or else written. */
export function earliestStartOf({ createTime }: Item, { approval }: ToolCall): number {
  const time = approval?.decideTime ?? createTime;
  return time ? timestampMs(time) : 0;
}
