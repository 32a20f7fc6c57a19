import { create } from "@bufbuild/protobuf";
import { EventSchema, type Update } from "../../gen/ts/sidecall/v1/event_pb.js";
import { RunState, type Session } from "../../gen/ts/sidecall/v1/session_pb.js";
import { contentBytes, fitsIn, groupsOf, wireSizeOf } from "../sizes.js";
import { markLimit } from "./append.js";
import { abridgedToFit, eventParts, itemEvent } from "./parts.js";

/** The update as one message. Only a snapshot can be too big, since a reader is sent one in place of too many events. */
export function abridgedUpdate(update: Update): Update {
  const { snapshot } = update;
  return snapshot
    ? { ...update, snapshot: { ...snapshot, items: abridgedToFit(snapshot.items, snapshot.states) } }
    : update;
}

/**
 * The update as messages of a stream: a snapshot of the items that fit, and then events that add the rest.
 *
 * Clients drop an update that does not move their cursor on, so the parts count up to the real one. Those before the
 * last have a mark that no log has, so that to resume from one is to get a new snapshot.
 */
export function updateParts(update: Update): Update[] {
  const { snapshot, cursor } = update;
  if (!snapshot || fitsIn(contentBytes, snapshot)) return [update];
  const { first, rest } = split(snapshot);
  if (rest.length >= cursor) return [abridgedUpdate(update)];
  const parts = [{ snapshot: { ...first, cursor: cursor - rest.length }, events: [] }, ...rest];
  return parts.map((part, index) => ({
    ...update,
    ...part,
    ...(index < rest.length && { cursor: cursor - rest.length + index, mark: markLimit, caughtUp: false }),
  }));
}

function split(snapshot: Session) {
  const { items, run } = snapshot;
  // The smallest stay, so that a page does not lose sight of a call that it is running.
  const sizes = new Map(items.map((item) => [item, wireSizeOf(item)]));
  let room = contentBytes - wireSizeOf(snapshot.states);
  for (const [item, size] of [...sizes].sort(([, a], [, b]) => a - b)) {
    room -= size;
    if (room >= 0) sizes.delete(item);
  }
  const events = [...sizes.keys()].map(itemEvent).flatMap(eventParts);
  if (run) events.push(create(EventSchema, { kind: { case: "run", value: run } }));
  // Nobody takes the run for finished, or answers it, before they have all of it.
  const running = run && { ...run, state: RunState.RUNNING };
  return {
    first: { ...snapshot, items: items.filter((item) => !sizes.has(item)), run: running },
    rest: [...groupsOf(events, contentBytes)].map((events) => ({ events, snapshot: undefined })),
  };
}
