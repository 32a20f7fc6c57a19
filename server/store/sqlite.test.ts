import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Database from "better-sqlite3";
import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { createSqliteStore } from "./sqlite.js";

let path = "";

beforeEach(() => {
  const folder = mkdtempSync(join(tmpdir(), "sidecall-"));
  path = join(folder, "store.db");
  return () => rmSync(folder, { recursive: true });
});

function open() {
  const store = createSqliteStore(path);
  onTestFinished(store.close);
  return store;
}

const entry = (sessionId, seq, more) => ({ sessionId, seq, bytes: Buffer.from(`${sessionId}${seq}`), ...more });
const checkpoint = (more) => ({ checkpoint: { head: Buffer.from("head"), finishedItems: [], ...more } });
const texts = (entries) => entries?.map(({ bytes }) => String(bytes));

test("in a shared commit, an append that is out of turn fails alone", async () => {
  const store = open();
  await store.commit([entry("a", 1, checkpoint()), entry("b", 1, checkpoint())]);
  const stale = entry("a", 1, { request: { id: "r", lastItemId: 0 } });
  expect(await store.commit([stale, entry("b", 2), entry("c", 2), entry("b", 2)])).toEqual([false, true, false, false]);
  const logs = await Promise.all(["a", "b", "c"].map((id) => store.entriesAfter(id, 0)));
  expect(logs.map(texts)).toEqual([["a1"], ["b1", "b2"], undefined]);
  expect(await store.findRequest("a", "r")).toBeUndefined();
});

test("a session loads as its last checkpoint and the entries since, after reopening too", async () => {
  const store = open();
  for (const append of [
    entry("a", 1, checkpoint()),
    entry("a", 2, checkpoint()),
    entry("b", 1, checkpoint()),
    entry("a", 3),
    entry("a", 4),
  ]) {
    await store.commit([append]);
  }
  await store.close();
  const { head, tail } = await open().load("a");
  expect([head.seq, texts(tail)]).toEqual([2, ["a3", "a4"]]);
});

test("each compaction replaces only what came since the last, and ends resuming from inside it", async () => {
  const store = open();
  await store.commit([entry("a", 1, checkpoint()), entry("a", 2), entry("a", 3, { compacted: [entry("first", 1)] })]);
  expect(await store.entriesAfter("a", 1)).toBeUndefined();
  expect(texts(await store.entriesAfter("a", 2))).toEqual(["a3"]);
  await store.commit([entry("a", 4), entry("a", 5, { compacted: [entry("second", 4)] })]);
  expect(texts(await store.uncompactedEntries("a"))).toEqual(["a5"]);
  const db = new Database(path);
  const rows = db.prepare("SELECT key, previous, bytes FROM entries ORDER BY seq").all();
  db.close();
  expect(texts(rows)).toEqual(["first1", "second4", "a5"]);
  expect(rows.map(({ previous }) => previous)).toEqual([null, rows[0].key, rows[1].key]);
});

test("finished items come by range, the newest kept and the oldest first", async () => {
  const store = open();
  const finishedItems = [7, 1, 3, 5].map((id) => ({ id, bytes: Buffer.from(`${id}`) }));
  await store.commit([entry("a", 1, checkpoint({ finishedItems }))]);
  expect((await store.finishedItems("a", { before: 7, limit: 2 })).map(String)).toEqual(["3", "5"]);
  expect((await store.finishedItems("a", { from: 5 })).map(String)).toEqual(["5", "7"]);
  expect(await store.finishedItems("b", {})).toEqual([]);
});

test("only sessions whose wake time has come are overdue", async () => {
  const store = open();
  await store.commit([20, 10, 30, undefined].map((wakeTime) => entry(`at${wakeTime}`, 1, checkpoint({ wakeTime }))));
  expect(await store.overdue(20, 5)).toEqual(["at10", "at20"]);
});

test("a store hears of another's commit", async () => {
  const listener = vi.fn();
  const [one, other] = [open(), open()];
  one.watch(listener);
  await other.commit([entry("a", 1, checkpoint())]);
  await expect.poll(() => listener).toHaveBeenCalled();
});

test.each([
  [
    "a newer format",
    async () =>
      open()
        .close()
        .then(() => new Database(path).exec("PRAGMA user_version = 99").close()),
    /format 99.*Upgrade/,
  ],
  ["another program's data", () => new Database(path).exec("CREATE TABLE orders (id)").close(), /another program/],
  ["no database", () => writeFileSync(path, "a shopping list, and long enough to have a header"), /not a database/],
])("a file that holds %s is refused, untouched", async (_, prepare, message) => {
  await prepare();
  const before = readFileSync(path);
  expect(open).toThrow(message);
  expect(readFileSync(path)).toEqual(before);
});
