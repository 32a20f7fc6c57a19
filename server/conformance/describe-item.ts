import { type Item, ItemState, Role } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { ToolCallState } from "../../gen/ts/sidecall/v1/tool_pb.js";

/** One short line for an item, so that a case can state a whole timeline. */
export function describeItem({ content, state }: Item): string {
  const isPlain = state === ItemState.COMPLETE || content.case === "toolCall";
  return isPlain ? lineOf(content) : `${lineOf(content)} (${ItemState[state]?.toLowerCase()})`;
}

function lineOf({ case: kind, value }: Item["content"]): string {
  switch (kind) {
    case "message":
      return `${value.role === Role.USER ? "user" : "assistant"}: ${value.text}`;
    case "toolCall":
      return `${value.name} ${ToolCallState[value.state]?.toLowerCase()}`;
    case "reasoning":
    case "notice":
      return `${kind}: ${value.text}`;
    case "widget":
      return `${value.name} ${value.propsJson}`;
    case "action":
      return `${value.name} ${value.payloadJson}`;
    case "source":
      return `source: ${value.title} <${value.url}>`;
    case undefined:
      return "no content";
  }
}
