import { setImmediate } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { createCounters } from "../store/counters.js";
import { openStore } from "../store/open.js";
import { createLimiter } from "./limiter.js";

const minute = 60_000;
const hour = 60 * minute;
const ann = { userId: "ann" };
const visitor = (name) => ({ userId: `visitor:${name}`, keyId: "pk" });
const outcome = (taking) =>
  taking.then(
    () => "let in",
    (error) => error.message,
  );

/** Servers that share a database and a clock, which stands at a midnight until it is moved. */
function cluster(limits = {}) {
  const store = openStore(":memory:");
  onTestFinished(() => store.close());
  let now = Date.UTC(2100, 0, 1);
  const timers = new Set();
  function start() {
    const server = { isDead: false };
    const every = (_ms, fire) => {
      const timer = { fire: () => server.isDead || fire(), cancel: () => timers.delete(timer), unref: () => timer };
      timers.add(timer);
      return timer;
    };
    const clock = { now: () => now, every };
    return Object.assign(server, createLimiter(createCounters(store, clock), clock, limits));
  }
  async function pass(ms) {
    for (const end = now + ms; now < end; await setImmediate()) {
      now += timers.size > 0 ? 5_000 : end - now;
      for (const timer of timers) timer.fire();
    }
  }
  return { start, pass };
}

test("a stream counts for as long as it is open, and a dead server's for at most 35 seconds", async () => {
  const { start, pass } = cluster({ user: { openStreams: 2 } });
  const [dying, living] = [start(), start()];
  const [, release] = await Promise.all([dying.openStream(ann), living.openStream(ann)]);
  await pass(20 * minute);
  expect(await outcome(living.openStream(ann))).toMatch(/^Too many conversations are open/);
  dying.isDead = true;
  await pass(35_000);
  release();
  const opened = await Promise.all([1, 2, 3].map(() => outcome(living.openStream(ann))));
  expect(opened.filter((each) => each === "let in")).toHaveLength(2);
});

test.for([
  ["tokensPerDay", 9_000, 9_000],
  ["tokensPerDay", 110_000, 110_000],
  ["bytesPerDay", 10 * 2 ** 20, 2 ** 20],
  ["messagesPerMinute", 1, 1],
  ["openStreams", 1, 1],
])(
  "a flood of visitors that takes %s by %d leaves room for those who were chatting, and soon for others",
  { timeout: 120_000 },
  async ([measure, amount, modest]) => {
    const { start, pass } = cluster();
    const limiter = start();
    const take = (payer, amount) =>
      outcome(measure === "openStreams" ? limiter.openStream(payer) : limiter.take(measure, payer, amount));
    const arrive = (payer) => limiter.admit(payer).then(() => take(payer, modest));
    const early = ["a", "b", "c"].map(visitor);
    for (const payer of early) expect(await arrive(payer)).toBe("let in");

    // They all arrive first, and each then takes until it is refused.
    const flood = Array.from({ length: 500 }, (_, index) => visitor(index));
    await Promise.all(flood.map(limiter.admit));
    await Promise.all(
      flood.map(async (payer) => {
        while ((await take(payer, amount)) === "let in");
      }),
    );
    expect(await take(flood.at(-1), amount)).toMatch(/^The assistant is busy\. Try again in 60 (minutes|seconds)\.$/);
    for (const payer of [...early, { ...ann, keyId: "pk" }]) expect(await take(payer, modest)).toBe("let in");

    await limiter.close();
    await pass(hour);
    expect(await arrive(visitor("late"))).toBe("let in");
  },
);

test("users with no tenant share one cap on tokens, apart from each tenant's", async () => {
  const limiter = cluster().start();
  const spend = (payer) => outcome(limiter.take("tokensPerDay", payer, 5e6));
  for (let index = 0; index < 50; index++) expect(await spend({ userId: `${index}` })).toBe("let in");
  expect(await spend(ann)).toMatch(/limit for today/);
  expect(await spend({ ...ann, tenantId: "acme" })).toBe("let in");
});
