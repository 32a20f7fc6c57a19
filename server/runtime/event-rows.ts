import { create, type MessageInitShape, toBinary } from "@bufbuild/protobuf";
import { timestampDate, timestampFromMs } from "@bufbuild/protobuf/wkt";
import type { SessionEventSchema, SessionEvent as WireEvent } from "../../gen/ts/sidecall/admin/v1/session_event_pb.js";
import { StoredEventSchema } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import type { Change } from "../engine/change.js";
import { detailsOf } from "../engine/state.js";
import type { NewEvent } from "../store/events.js";
import { eventIdOf, type Happening, happeningsOf, type SessionEvent } from "./announce.js";

/** The rows that a change adds to the durable feed. They leave out the user's claims, since some outlast the session. */
export function eventRowsOf(change: Change): NewEvent[] {
  const { state, now } = change;
  if (!state.identity) return [];
  const { agent, userId, tenantId, keyId, parent } = state.identity;
  const about = {
    sessionId: state.id,
    parentSessionId: parent?.sessionId,
    agent,
    userId,
    tenantId,
    keyId,
    cursor: state.cursor + 1,
  };
  return happeningsOf(change).map((happening, index) => {
    const event = { ...about, id: eventIdOf(change, index), time: timestampFromMs(now), kind: kindOf(happening) };
    const ownerItemId = happening.type === "item" ? detailsOf(state, happening.item.id)?.ownerItemId : 0;
    const bytes = toBinary(StoredEventSchema, create(StoredEventSchema, { event, ownerItemId }));
    return { tenantId, time: now, lasting: happening.type === "usage" || happening.type === "deleted", bytes };
  });
}

/** Undefined for an event of a kind that only a later version knows. */
export function eventFromWire(event: WireEvent): SessionEvent | undefined {
  const { id, sessionId, parentSessionId, agent, userId, tenantId, keyId, cursor, time, kind } = event;
  const happening = happeningOf(kind);
  const user = { userId, ...(tenantId && { tenantId }) };
  const about = { id, sessionId, ...(parentSessionId && { parentSessionId }), agent, user };
  return happening && time && { ...happening, ...about, keyId: keyId || undefined, cursor, time: timestampDate(time) };
}

function kindOf(happening: Happening): NonNullable<MessageInitShape<typeof SessionEventSchema>["kind"]> {
  switch (happening.type) {
    case "item":
      return { case: "item", value: happening.item };
    case "removed":
      return { case: "removed", value: happening };
    case "run":
      return { case: "run", value: happening.run };
    case "title":
      return { case: "title", value: happening.title };
    case "handoff":
      return { case: "handoff", value: happening.handoff };
    case "usage":
      return { case: "usage", value: happening };
    case "feedback":
      return { case: "feedback", value: happening };
    case "deleted":
      return { case: "deleted", value: {} };
  }
}

function happeningOf(kind: WireEvent["kind"]): Happening | undefined {
  switch (kind.case) {
    case "item":
      return { type: "item", item: kind.value };
    case "removed":
      return { type: "removed", itemIds: kind.value.itemIds };
    case "run":
      return { type: "run", run: kind.value };
    case "title":
      return { type: "title", title: kind.value };
    case "handoff":
      return { type: "handoff", handoff: kind.value };
    case "usage": {
      const { $typeName, $unknown, purpose, ...usage } = kind.value;
      return { type: "usage", ...usage, ...(purpose && { purpose }) };
    }
    case "feedback":
      return { type: "feedback", itemId: kind.value.itemId, feedback: kind.value.feedback };
    case "deleted":
      return { type: "deleted" };
    case undefined:
      return undefined;
  }
}
