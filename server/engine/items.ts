import type { Item } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { applyPatches } from "../../sdk/timeline/patches.js";

/** Ends a switch that must name every case. A new case then fails to compile until each such switch handles it. */
export function unreachable(value: never): never {
  throw new Error(`no case handles ${(value as { case?: string }).case ?? value}`);
}

/** The text that deltas add to. Empty for an item of a kind that does not stream. */
export function streamedTextOf({ content }: Item): string {
  switch (content.case) {
    case "message":
    case "reasoning":
      return content.value.text;
    case "toolCall":
      return content.value.inputJson;
    case "widget":
      return content.value.propsJson;
    case "action":
    case "notice":
    case "source":
    case undefined:
      return "";
    default:
      return unreachable(content);
  }
}

/** The same item, for a reader that does not apply a widget's patches. */
export function withPatchesApplied(item: Item): Item {
  if (item.content.case !== "widget" || item.content.value.patches.length === 0) return item;
  const widget = item.content.value;
  const propsJson = JSON.stringify(applyPatches(JSON.parse(widget.propsJson), widget.patches));
  return { ...item, content: { case: "widget", value: { ...widget, propsJson, patches: [] } } };
}
