import { expect, onTestFinished, test } from "vitest";
import { temporaryDatabase } from "../../test/database.js";
import { createCounters } from "./counters.js";
import { openStore } from "./open.js";
import { StoreFull } from "./store.js";

test("a charge keeps its room when another server adds one before the total is read", async () => {
  const store = openStore(temporaryDatabase());
  onTestFinished(() => store.close());
  const charge = { name: "messages", amount: 1, expireTime: Date.now() + 3_600_000 };
  const totals = [];
  const overtaken = async (...asked) => {
    totals.push(await createCounters(store)(charge));
    return store.findCharges(...asked);
  };
  totals.unshift(await createCounters({ ...store, findCharges: overtaken })(charge));
  expect(totals).toEqual([1, 2]);
});

test("on a full disk a charge is judged with those already stored, and is not kept", async () => {
  const store = openStore(temporaryDatabase());
  onTestFinished(() => store.close());
  const charge = { name: "reads", amount: 1, expireTime: Date.now() + 3_600_000 };
  const addCharges = () => Promise.reject(new StoreFull());
  const [count, countOnFull] = [createCounters(store), createCounters({ ...store, addCharges })];
  await count(charge);
  expect(await Promise.all([countOnFull(charge), countOnFull(charge)])).toEqual([2, 3]);
  expect(await count(charge)).toBe(2);
});

test("the refund of a charge that was never stored gives no extra room", async () => {
  const store = openStore(temporaryDatabase());
  onTestFinished(() => store.close());
  const count = (amount, hours) =>
    createCounters(store)({ name: "streams", amount, expireTime: start + hours * 3_600_000 });
  const start = Date.now();
  await count(-10, 1);
  expect([await count(1, 2), await count(1, 1)]).toEqual([1, 2]);
});
