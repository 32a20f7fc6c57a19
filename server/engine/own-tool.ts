import type { ItemDetails } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import { type ToolCall, ToolMode } from "../../gen/ts/sidecall/v1/tool_pb.js";
import type { SessionState } from "./state.js";

/** False for a tool that a page declared or the model made up. */
export function isOwnTool(state: SessionState, details: ItemDetails | undefined, { name, mode }: ToolCall): boolean {
  const byPage = details?.policy
    ? details.policy.declaredByPage
    : state.page?.manifest?.tools.find((tool) => tool.name === name)?.declaration;
  return mode !== ToolMode.UNSPECIFIED && !byPage;
}
