// The worst that one user can do within the default limits, a kind at a time. `store` writes what earlier days would
// have left, and is not measured. `act` is, and checks that the server did what was asked, or refused it as it should.
// A case that `isCrowd` counts only for memory, since many users may fairly take the whole thread.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { setTimeout as delay } from "node:timers/promises";
import { gzipSync } from "node:zlib";

const megabyte = 2 ** 20;
const times = (count, each) => Promise.all(Array.from({ length: count }, (_, index) => each(index)));
const photoOf = (bytes) => Buffer.concat([Buffer.from("89504e470d0a1a0a", "hex"), randomBytes(bytes - 8)]);
const longText = "x".repeat(128 * 1024);
/** Each takes six bytes in JSON. */
const wideText = "x".padEnd(128 * 1024, "\u0001");

async function storeTurns(client, count, text) {
  const send = () => client.sendMessage({ agent: "app", sessionKey: "old", text, wait: true });
  for (let turn = 1; turn < count; turn++) await send();
  return (await send()).sessionId;
}

async function storePhotos(client, count, bytes) {
  for (let index = 0; index < count; index++) {
    const session = { agent: "app", sessionKey: "old" };
    const { attachment } = await client.uploadAttachment({ ...session, name: "a.png", data: photoOf(bytes) });
    const { sessionId } = await client.sendMessage({ ...session, attachmentIds: [attachment.id], wait: true });
    if (index === count - 1) return { sessionId, attachmentId: attachment.id };
  }
}

async function sendPhotos(user, sessionKey) {
  const session = { agent: "slow", sessionKey };
  const data = photoOf(4.5 * megabyte).toString("base64");
  const uploads = await times(3, (index) => user.ask("UploadAttachment", { ...session, name: `${index}.png`, data }));
  const attachmentIds = uploads.map(({ attachment }) => attachment.id);
  assert.equal((await user.ask("SendMessage", { ...session, attachmentIds, wait: true })).turn.text, "ok");
}

async function actOnBoard(user, name, v, expected) {
  const { sessionId } = await user.ask("SendMessage", { agent: "app", text: "show", wait: true });
  const action = { sessionId, widgetId: 2, name, payloadJson: JSON.stringify({ v }) };
  await times(20, () => user.expect(expected, "SendAction", action));
}

export const cases = {
  "16 users' photos": {
    isCrowd: true,
    act: (user) => times(16, (index) => sendPhotos(user.as(`sender${index}`), "photos")),
  },
  "photos in 12 chats": { act: (user) => times(12, (index) => sendPhotos(user, `photos${index}`)) },
  "largest uploads": {
    async act(user) {
      const upload = { agent: "app", sessionKey: "files", name: "a.png" };
      const body = Buffer.from(JSON.stringify({ ...upload, data: photoOf(10 * megabyte).toString("base64") }));
      await times(20, () => user.expect([200], "UploadAttachment", body));
    },
  },
  "text files in gzip": {
    async act(user) {
      const data = Buffer.alloc(10 * megabyte, "text\r\n").toString("base64");
      const body = gzipSync(JSON.stringify({ agent: "app", sessionKey: "files", name: "a.txt", data }));
      await times(20, () => user.expect([400], "UploadAttachment", body, { "content-encoding": "gzip" }));
    },
  },
  downloads: {
    store: (client) => storePhotos(client, 1, 10 * megabyte),
    async act(user, file) {
      await times(10, () => user.expect([200], "GetAttachment", file));
      await Promise.race([times(100, () => user.open("GetAttachment", file)), delay(3_000)]);
    },
  },
  "deleting 48 photos": {
    store: (client) => storePhotos(client, 48, 4.5 * megabyte),
    act: (user, { sessionId }) => user.ask("DeleteSession", { sessionId }).then(() => delay(3_000)),
  },
  "unread streams": {
    store: (client) => storeTurns(client, 50, longText),
    async act(user, sessionId) {
      await times(100, () => user.open("Subscribe", { sessionId }));

      for (let count = 0; count < 10; count++) await user.ask("SendMessage", { sessionId, text: wideText });
      await delay(3_000);
    },
  },
  "unread pages": {
    store: (client) => storeTurns(client, 50, wideText),
    act: (user, sessionId) => times(200, () => user.open("ListItems", { sessionId, pageSize: 200 })),
  },
  "a full queue": {
    async act(user) {
      const { sessionId } = await user.ask("SendMessage", { agent: "silent", text: "go" });
      await times(20, () => user.ask("SendMessage", { sessionId, text: wideText }));
      await times(100, (index) => user.ask("RenameSession", { sessionId, title: `${index}` }));
      await times(20, () => user.expect([200], "GetSession", { sessionId }));
      await times(20, () => user.open("Subscribe", { sessionId }));
      await user.ask("StopRun", { sessionId });
      await delay(2_000);
    },
  },
  "largest bodies": {
    async act(user) {
      const body = Buffer.from(JSON.stringify({ agent: "app", text: "x".repeat(2 * megabyte - 100) }));
      await times(400, () => user.expect([400], "SendMessage", body));
    },
  },
  "a flood of requests": {
    store: (client) => storeTurns(client, 25, "x".repeat(1_000)),
    async act(user, sessionId) {
      for (let wave = 0; wave < 5; wave++) await times(400, () => user.expect([200, 429], "GetSession", { sessionId }));
    },
  },
  "a huge manifest in gzip": {
    async act(user) {
      const body = gzipSync(JSON.stringify({ agent: "app", text: "hi", manifest: { tools: Array(600_000).fill({}) } }));
      await times(100, () => user.expect([400], "SendMessage", body, { "content-encoding": "gzip" }));
    },
  },
  uniqueItems: { act: (user) => actOnBoard(user, "pick", [...Array(40_000).keys()], [200]) },
  "a backtracking pattern": { act: (user) => actOnBoard(user, "name", `${"a".repeat(80)}!`, [400]) },
  "widget merges": {
    act: (user) => times(10, () => user.ask("SendMessage", { agent: "app", text: "fill", wait: true })),
  },
  "regenerating after 1,000 turns": {
    store: (client) => storeTurns(client, 1_000, "x".repeat(4_000)),
    async act(user, sessionId) {
      for (let count = 0; count < 20; count++) await user.ask("Regenerate", { sessionId, wait: true });
    },
  },
  "editing the first of 1,000 turns": {
    store: (client) => storeTurns(client, 1_000, "x".repeat(64_000)),
    act: (user, sessionId) => user.ask("SendMessage", { sessionId, text: "again", replacesItemId: 1, wait: true }),
  },
};
