import { setImmediate as nextTurn } from "node:timers/promises";
import { scriptedModel } from "sidecall/testing";
import { expect, test } from "vitest";
import { bytesIn, execute, rowsIn, tableIn, temporaryDatabase } from "../database.js";
import { refusal, skipTime, startApp } from "../session/app.js";
import { photo } from "./admin.js";
import { startNode, temporaryLedger } from "./processes.js";

const day = 86_400_000;
const fine = { model: scriptedModel(() => "Fine.") };

async function countOf(database, table) {
  return Number((await execute(database, `SELECT count(*) AS count FROM ${tableIn(database, table)}`))[0].count);
}

/** Two files of 16 parts each. */
async function withPhotos(rpc) {
  const { sessionId } = await rpc.sendMessage({ text: "SECRET", wait: true });
  for (const name of ["a.png", "b.png"])
    await rpc.uploadAttachment({ sessionId, name, data: photo(2 ** 22, "SECRET") });
  return sessionId;
}

test.for([
  ["deleting a session", {}, (app, sessionId) => app.rpc.deleteSession({ sessionId })],
  ["retention", { retentionDays: 0.5 }, (app) => app.skip(0.6 * day)],
  ["the expiry of uploads", {}, (app) => app.skip(2 * day)],
])(
  "%s removes files bit by bit, and the process is free in between",
  async ([, options, remove]) => {
    const app = await startApp(fine, options);
    const removed = remove(app, await withPhotos(app.rpc));
    const counts = new Set();
    for (; !counts.has(0); await nextTurn()) counts.add(await countOf(app.database, "attachment_parts"));
    await removed;
    expect([...counts].filter((count) => count > 0 && count < 32).length).toBeGreaterThan(1);
    await expect.poll(() => rowsIn(app.database, "attachments")).toEqual([]);
  },
  60_000,
);

test("a server that is killed in the middle of a deletion shows none of it, and the next removes all of it", async () => {
  const [database, ledger] = [temporaryDatabase(), temporaryLedger()];
  const first = await startApp(fine, { database });
  const sessionId = await withPhotos(first.rpc);
  const { cursor } = await first.session(sessionId);
  await first.sidecall.close();
  const dying = await startNode(database, ledger, { dieAfter: cursor + 1 });
  await refusal(dying.rpc.deleteSession({ sessionId }));
  await dying.exited;
  expect(await countOf(database, "attachment_parts")).toBe(32);

  const resuming = await startNode(database, ledger);
  await expect.poll(() => countOf(database, "attachment_parts"), { interval: 1 }).toBeLessThan(32);
  resuming.signal("SIGKILL");
  await resuming.exited;

  const app = await startApp(fine, { database });
  expect(await refusal(app.session(sessionId))).toMatch(/^NotFound/);
  await expect(app.sidecall.exportSession(sessionId)).rejects.toThrow(/no session/);
  await app.sidecall.sweep();
  expect((await bytesIn(database)).includes("SECRET")).toBe(false);
  expect([await rowsIn(database, "erasures"), app.logged]).toEqual([[], []]);
}, 60_000);

test("a file that lacks a part cannot be sent, and uploading it again mends it", async () => {
  const app = await startApp(fine);
  const { sessionId } = await app.ask("hi");
  const upload = () => app.rpc.uploadAttachment({ sessionId, name: "a.png", data: photo(600_000) });
  const attachmentId = (await upload()).attachment.id;
  await execute(app.database, `DELETE FROM ${tableIn(app.database, "attachment_parts")} WHERE start > 500000`);
  expect(await refusal(app.ask("see", { sessionId, attachmentIds: [attachmentId] }))).toMatch(/Upload it again/);
  await upload();
  expect(photo(600_000).equals((await app.rpc.getAttachment({ sessionId, attachmentId })).data)).toBe(true);
});

test("a long log is compacted a part at a time, and reads the same after each", async () => {
  const answer = (text) => `${text[0].repeat(9_000)} `.repeat(40).trim();
  const app = await startApp({ model: scriptedModel(({ text }) => answer(text), { delayMs: 5 }), contextTokens: 1e6 });
  let sessionId = "";
  for (const letter of "xy") ({ sessionId } = await app.ask(letter.repeat(100_000), { sessionId }));
  const read = async () => (await app.sidecall.exportUser({ userId: "ann" })).text.replace(/Exported.*/, "");
  const before = await read();
  expect(before.includes(answer("y"))).toBe(true);
  skipTime(61_000);
  const reached = new Set();
  for (let isDone = false; !isDone; ) {
    await app.sidecall.sweep();
    expect((await read()) === before).toBe(true);
    const [{ seq, compacted_seq }] = await rowsIn(app.database, "sessions");
    reached.add(compacted_seq);
    isDone = compacted_seq === seq - 1;
  }
  expect(reached.size).toBeGreaterThan(1);
  expect(app.logged).toEqual([]);
}, 60_000);

test("the items that an edit replaces are hidden at once, and removed later", async () => {
  const app = await startApp(fine);
  const { sessionId } = await app.ask("one");
  await app.ask("two", { sessionId });
  await app.ask("edited", { sessionId, replacesItemId: 1 });
  expect(await app.lines(sessionId)).toEqual(["user: edited", "assistant: Fine."]);
  await app.skip(61_000);
  expect([await countOf(app.database, "items"), await countOf(app.database, "removed_items")]).toEqual([2, 0]);
});
