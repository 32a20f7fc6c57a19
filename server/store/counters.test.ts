import { expect, onTestFinished, test } from "vitest";
import { temporaryDatabase } from "../../test/database.js";
import { createCounters } from "./counters.js";
import { openStore } from "./open.js";

test("a charge keeps its room when another server adds one before the total is read", async () => {
  const store = openStore(temporaryDatabase());
  onTestFinished(() => store.close());
  const charge = { name: "messages", amount: 1, expireTime: Date.now() + 3_600_000 };
  const totals = [];
  const overtaken = async (text, ...rest) => {
    if (text.startsWith("SELECT")) totals.push(await createCounters(store)(charge));
    return store.query(text, ...rest);
  };
  totals.unshift(await createCounters({ ...store, query: overtaken })(charge));
  expect(totals).toEqual([1, 2]);
});
