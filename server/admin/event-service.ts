import type { ListEventsRequest } from "../../gen/ts/sidecall/admin/v1/event_service_pb.js";
import type { SessionEvent } from "../../gen/ts/sidecall/admin/v1/session_event_pb.js";
import type { Item } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { checkName } from "../access/identity.js";
import { pageSizeOf } from "../commands/paging.js";
import { firstSlice } from "../pace.js";
import { InvalidValue } from "../refusal.js";
import { abridgedToFit } from "../runtime/parts.js";
import { type Admin, reach } from "./admin.js";
import { readEvent } from "./read-event.js";

/** Keeps a response within its limit, even as JSON with every character escaped. */
const pageBytes = 512 * 1024;

export async function listEvents(admin: Admin, request: ListEventsRequest) {
  const { store, journal, clock } = admin.runtime;
  checkName("tenant_id", request.tenantId ?? "");
  const tenantId = reach(admin, request.tenantId);
  const start = positionFrom(request.cursor);
  const events: SessionEvent[] = [];
  let position = start ?? 0;
  let eventsExpired = false;
  // Other tenants' events, and those of erased sessions, are passed over until there is something to give.
  for (let hasMore = true; hasMore && events.length === 0; ) {
    const found = await store.findEvents(position, clock.now());
    eventsExpired ||= start !== undefined && position < found.expired;
    const reached = found.events.filter((each) => each.tenantId === (tenantId ?? each.tenantId));
    const page = firstSlice(reached.slice(0, pageSizeOf(request.pageSize)), pageBytes);
    for (const bytes of await store.readEvents(page.map((each) => each.position))) {
      const event = await readEvent(journal, bytes);
      if (event.kind.case === "item") event.kind.value = abridgedToFit([event.kind.value])[0] as Item;
      events.push(event);
    }
    const isCut = page.length < reached.length;
    position = Math.max((isCut ? page : found.events).at(-1)?.position ?? position, found.expired);
    hasMore = isCut || found.hasMore;
  }
  return { events, nextCursor: `after_${position}`, eventsExpired };
}

function positionFrom(cursor: string): number | undefined {
  if (cursor === "") return undefined;
  const position = Number(/^after_(\d+)$/.exec(cursor)?.[1]);
  if (!Number.isSafeInteger(position)) throw new InvalidValue("cursor must be the next_cursor of an earlier response");
  return position;
}
