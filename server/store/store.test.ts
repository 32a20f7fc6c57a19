// The contract of every store. It runs on SQLite, and again on PostgreSQL.
import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { rowsIn, temporaryDatabase } from "../../test/database.js";
import { openStore } from "./open.js";

let database = "";

beforeEach(() => {
  database = temporaryDatabase();
});

function open() {
  const store = openStore(database);
  onTestFinished(store.close);
  return store;
}

const entry = (sessionId, cursor, more) => ({
  sessionId,
  cursor,
  bytes: Buffer.from(`${sessionId}${cursor}`),
  ...more,
});
const checkpoint = (more) => ({ checkpoint: { head: Buffer.from("head"), finishedItems: [], ...more } });
const texts = (entries) => entries?.map(({ bytes }) => String(bytes));

test("in a shared commit, an append that is out of turn fails alone", async () => {
  const store = open();
  await store.commit([entry("a", 1, checkpoint()), entry("b", 1, checkpoint())]);
  const stale = entry("a", 1, { ...checkpoint(), request: { id: "r", lastItemId: 0 } });
  expect(await store.commit([stale, entry("b", 2), entry("c", 2)])).toEqual([false, true, false]);
  const logs = await Promise.all(["a", "b", "c"].map((id) => store.entriesAfter(id, 0)));
  expect(logs.map(texts)).toEqual([["a1"], ["b1", "b2"], undefined]);
  expect([await store.entriesAfter("a", 1), await store.entriesAfter("a", 2)]).toEqual([[], undefined]);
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
  expect([head.cursor, texts(tail)]).toEqual([2, ["a3", "a4"]]);
});

test("each compaction replaces only what came since the last, and ends resuming from inside it", async () => {
  const store = open();
  const inTurn = async (...appends) => {
    for (const append of appends) await store.commit([append]);
  };
  await inTurn(
    entry("a", 1, checkpoint()),
    entry("a", 2),
    entry("a", 3, { compacted: { through: 2, entries: [entry("first", 1)] } }),
  );
  expect(await store.entriesAfter("a", 1)).toBeUndefined();
  expect(texts(await store.entriesAfter("a", 2))).toEqual(["a3"]);
  await inTurn(
    entry("a", 4),
    entry("a", 5, { compacted: { through: 4, entries: [entry("second", 4)] } }),
    entry("a", 5, { compacted: { through: 4, entries: [] } }),
  );
  expect(texts(await store.uncompactedEntries("a"))).toEqual(["a5"]);
  expect((await rowsIn(database, "entries")).map(({ bytes }) => String(bytes)).sort()).toEqual([
    "a5",
    "first1",
    "second4",
  ]);
});

test("of stores that start together and race for each entry, exactly one wins it", async () => {
  const stores = [open(), open(), open()];
  await Promise.all(stores.map((store) => store.ready()));
  const ids = Array.from({ length: 250 }, (_, index) => `s${index}`);
  for (const cursor of [1, 2]) {
    const commit = (store, index) =>
      store.commit((index ? ids.toReversed() : ids).map((id) => entry(id, cursor, checkpoint())));
    expect((await Promise.all(stores.map(commit))).flat().filter(Boolean)).toHaveLength(ids.length);
  }
});

test("erasing leaves only a head, and forgetting leaves nothing, while other sessions keep all of theirs", async () => {
  const store = open();
  const full = (id) => ({
    ...checkpoint({ activeTime: 5, finishedItems: [{ id: 1, bytes: Buffer.from(id) }] }),
    request: { id: "r", lastItemId: 0 },
    setup: { hash: Buffer.from("shared"), bytes: Buffer.from("setup") },
  });
  await store.commit([entry("a", 1, full("a")), entry("b", 1, full("b"))]);
  await store.commit([entry("a", 2, { ...checkpoint(), erases: true })]);
  expect([await store.allEntries("a"), await store.purge("b"), await store.purge()]).toEqual([[], true, true]);
  expect(await rowsIn(database, "items")).toHaveLength(1);
  await store.forget("b");
  expect([await store.entriesAfter("a", 1), (await store.load("a")).tail, await store.inactive(5, 9)]).toEqual([
    undefined,
    [],
    ["b"],
  ]);
  await store.forget("a");
  for (const table of ["sessions", "entries", "items", "requests", "setups"])
    expect(await rowsIn(database, table)).toHaveLength(1);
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
