import { clientOf } from "../session/app.js";

/** A client of an admin service, with a new management token. */
export async function adminOf(app, service, tenantId?) {
  const { token } = await app.sidecall.keys.create({ kind: "management", tenantId });
  return clientOf(app.url, `Bearer ${token}`, true, service);
}

/** Reads the feed to its end, as a program in any language would. */
export async function readFeed(feed, cursor = "", more = {}) {
  const events = [];
  let hasMissed = false;
  for (let page = { nextCursor: cursor }; ; ) {
    page = await feed.listEvents({ cursor: page.nextCursor, ...more });
    hasMissed ||= page.eventsExpired;
    if (page.events.length === 0) return { events, cursor: page.nextCursor, hasMissed };
    events.push(...page.events);
  }
}

/** So many bytes that pass for a PNG file, and hold `word` throughout. */
export function photo(bytes, word = "pixel") {
  return Buffer.concat([Buffer.from("89504e470d0a1a0a0000000d49484452", "hex"), Buffer.alloc(bytes - 16, word)]);
}
