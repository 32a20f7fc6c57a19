import type { Entry } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import type { Event } from "../../gen/ts/sidecall/v1/event_pb.js";
import { withText } from "../../sdk/timeline/reducer.js";
import { hasOnlyEvents } from "./state.js";

/**
 * Merges each item's deltas into the event that added it, and empties the entries that then say nothing.
 * The fold of the whole is the same, but not that of a part, so no cursor inside the range can resume.
 * Takes over `entries`. Gives undefined in place of each one that is no longer needed.
 */
export function compactEntries(entries: Entry[]): (Entry | undefined)[] {
  const added = new Map<number, Event>();
  const reports = entries.flatMap(({ events }) => events.filter(({ kind }) => kind.case === "progress"));
  const lastReports = new Map(reports.map((event) => [event.itemId, event]));
  const isKept = (event: Event): boolean => {
    const { itemId, kind } = event;
    if (kind.case === "progress") return lastReports.get(itemId) === event;
    if (kind.case === "item") added.set(kind.value.id, event);
    if (kind.case !== "delta") return true;
    const first = added.get(itemId)?.kind;
    // A long log is compacted in parts. If the item was added in an earlier one, its first delta here takes the rest.
    if (!first) added.set(itemId, event);
    if (first?.case === "item") first.value = withText(first.value, kind.value);
    if (first?.case === "delta") first.value += kind.value;
    return !first;
  };
  const lastControl = entries.findLast((entry) => entry.control);
  return entries.map((entry) => {
    entry.events = entry.events.filter(isKept);
    if (entry !== lastControl) entry.control = undefined;
    return entry.events.length === 0 && hasOnlyEvents(entry) ? undefined : entry;
  });
}
