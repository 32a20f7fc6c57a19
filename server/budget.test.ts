import { expect, test } from "vitest";
import { Budget } from "./budget.js";

function queueOn(budget) {
  const holds = new Map();
  const take = (name, bytes, signal?) =>
    budget.take({ userId: name[0] }, bytes, signal).then(
      (hold) => holds.set(name, hold),
      () => {},
    );
  const admitted = () => new Promise(setImmediate).then(() => [...holds.keys()].join(" "));
  return { holds, take, admitted };
}

test("a user waits for their own share, while others go ahead", async () => {
  const { holds, take, admitted } = queueOn(new Budget(100, 10));
  for (const name of ["a1", "a2", "b1"]) take(name, 6);
  expect(await admitted()).toBe("a1 b1");
  holds.get("a1").shrinkTo(4);
  expect(await admitted()).toBe("a1 b1 a2");
});

test("users take turns, however much the first has queued", async () => {
  const { holds, take, admitted } = queueOn(new Budget(10, 10));
  for (const name of ["a1", "a2", "a3", "b1", "b2", "c1"]) take(name, 10);
  for (let count = 0; count < 5; count++) holds.get((await admitted()).slice(-2)).release();
  expect(await admitted()).toBe("a1 a2 b1 c1 a3 b2");
});

test("work that is over the total goes alone, and small work does not keep it waiting", async () => {
  const { holds, take, admitted } = queueOn(new Budget(10, 10));
  for (const [name, bytes] of Object.entries({ a: 1, b: 50, c: 1 })) take(name, bytes);
  expect(await admitted()).toBe("a");
  holds.get("a").release();
  expect(await admitted()).toBe("a b");
});

test("one who leaves the queue lets the next in, and a second release frees nothing more", async () => {
  const { holds, take, admitted } = queueOn(new Budget(10, 10));
  const left = new AbortController();
  take("a", 5);
  take("b", 10, left.signal);
  for (const name of ["c", "d", "e"]) take(name, 5);
  left.abort();
  expect(await admitted()).toBe("a c");
  for (let count = 0; count < 2; count++) holds.get("a").release();
  expect(await admitted()).toBe("a c d");
});
