import { ItemState } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import * as limits from "../../sdk/contract/limits.js";
import { linkKind } from "../../sdk/markdown/urls.js";
import { oneLine } from "../engine/text.js";
import type { GivenSource } from "../models/language-model.js";
import type { Output, Queued } from "./output.js";

const maxUrlLength = 2_048;

export type Sources = (source: GivenSource) => AddedSource | undefined;

interface AddedSource {
  /** The write that adds its item, and gives the id. */
  added: Queued<number>;
  /** What a message writes to cite a backend call's source. */
  label: string;
}

/**
 * Adds the sources of the model's step, or of the backend call with this item. A repeat gives the first, and any past
 * the limit are dropped.
 */
export function createSources(output: Output, ownerItemId = 0): Sources {
  const seen = new Map<string, AddedSource>();
  return (source) => {
    const url = safeUrl(String(source.url ?? ""));
    const title = oneLine(String(source.title ?? "").slice(0, limits.nameBytes / 2)).toWellFormed();
    const key = url || title;
    if (!key || seen.has(key) || seen.size >= limits.stepItems) return seen.get(key);
    const label = ownerItemId ? `${ownerItemId}.${seen.size + 1}` : "";
    const added = output.write((change) => {
      const stepId = ownerItemId ? 0 : change.state.control.lastStepId;
      const { id } = change.add({
        stepId,
        state: ItemState.COMPLETE,
        content: { case: "source", value: { url, title, label } },
      });
      if (ownerItemId) change.setDetails(id, { ownerItemId });
      return id;
    });
    return seen.set(key, { added, label }).get(key);
  };
}

/** An http or https URL, or one on the page's own site. Any other is left out. */
function safeUrl(given: string): string {
  if (given.length > maxUrlLength) return "";
  if (/^https?:/i.test(given)) return URL.canParse(given) ? new URL(given).href : "";
  // A browser drops some control characters and reads a backslash as "/", and a router may not.
  const isPlain = given.isWellFormed() && !/[\p{Cc}\\]/u.test(given);
  return isPlain && linkKind(given.trim()) === "relative" ? given.trim() : "";
}
