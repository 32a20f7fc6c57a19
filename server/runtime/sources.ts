import { ItemState } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import * as limits from "../../sdk/contract/limits.js";
import { oneLine } from "../engine/title.js";
import type { Output } from "./output.js";

const maxUrlLength = 2_048;

/** Adds the sources of the model's step, or of the backend call with this item. Repeats, and any past the limit, are dropped. */
export function createSources(output: Output, ownerItemId = 0): (source: { url?: string; title?: string }) => void {
  const seen = new Set<string>();
  return (source) => {
    const given = String(source.url ?? "");
    const url =
      /^https?:/i.test(given) && given.length <= maxUrlLength && URL.canParse(given) ? new URL(given).href : "";
    const title = oneLine(String(source.title ?? "").slice(0, limits.nameBytes / 2)).toWellFormed();
    const key = url || title;
    if (!key || seen.has(key) || seen.size >= limits.stepItems) return;
    seen.add(key);
    output.write((change) => {
      const stepId = ownerItemId ? 0 : change.state.control.lastStepId;
      const { id } = change.add({
        stepId,
        state: ItemState.COMPLETE,
        content: { case: "source", value: { url, title } },
      });
      if (ownerItemId) change.setDetails(id, { ownerItemId });
    });
  };
}
