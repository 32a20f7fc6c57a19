import assert from "node:assert/strict";
import { nowMs } from "../meters.mjs";
import { median } from "../stats.mjs";
import { withServer } from "./driver.mjs";
import { call, subscribe } from "./rpc.mjs";

/** Near the most that one step may write, so that the longest session stays under its user's rate limit. */
const maxItemsPerTurn = 250;
const warmUps = 100;
const samples = 200;

export function openSession(name) {
  return withServer(name, async ({ command, connect }) => {
    const sessions = [await fillSession(connect("small"), 100), await fillSession(connect("large"), 10_000)];
    await command("settle");
    const times = sessions.map(() => []);
    for (let sample = 0; sample < warmUps + samples; sample++) {
      for (const [index, session] of sessions.entries()) times[index].push(await timeOpening(session));
    }
    const [smallMs, largeMs] = times.map((each) => median(each.slice(warmUps)));
    return { smallMs, largeMs, ratio: largeMs / smallMs };
  });
}

async function fillSession(connection, itemCount) {
  const itemsPerTurn = Math.min(itemCount, maxItemsPerTurn);
  const request = { agent: "filler", text: `${itemsPerTurn - 1}`, wait: true };
  let sessionId = "";
  for (let added = 0; added < itemCount; added += itemsPerTurn) {
    ({ sessionId } = await call(connection, "sendMessage", { ...request, sessionId }));
  }
  const items = await listItems(connection, sessionId);
  assert.equal(items.length, itemCount, "The session has the wrong number of items");
  return { connection, sessionId, newestItem: items.at(-1) };
}

async function listItems(connection, sessionId, pageToken = "") {
  const { items, olderPageToken } = await call(connection, "listItems", { sessionId, pageToken, pageSize: 200 });
  return olderPageToken ? [...(await listItems(connection, sessionId, olderPageToken)), ...items] : items;
}

/** From connecting until the snapshot is read, as when a page loads. */
async function timeOpening({ connection, sessionId, newestItem }) {
  const start = nowMs();
  for await (const { snapshot } of subscribe(connection, sessionId)) {
    if (!snapshot) continue;
    const elapsed = nowMs() - start;
    assert.deepEqual(snapshot.items.at(-1), newestItem);
    return elapsed;
  }
}
