import { expect, test, vi } from "vitest";
import { createTestClock } from "../../test/clock.js";
import { createLiveLists } from "./live-lists.js";

test("a thousand idle readers share one query, and another server's change wakes only its own, once", async () => {
  const clock = createTestClock();
  const looks = clock.hold(750);
  clock.hold(25_000);
  const listingsChangedSince = vi.fn(async () => [{ tenantId: "", userId: "7", changeTime: 1 }]);
  const lists = createLiveLists({ listingsChangedSince }, clock, expect.unreachable);
  const read = vi.fn(async () => ({ version: "same" }));
  const readers = Array.from({ length: 1_000 }, (_, user) =>
    lists.whenChanged({ tenantId: "", userId: String(user) }, "same", new AbortController(), read),
  );
  for (const _ of [1, 2, 3]) {
    looks.expire();
    await expect.poll(looks.count).toBe(1);
  }
  lists.close();
  await Promise.all(readers);
  expect([listingsChangedSince.mock.calls.length, read.mock.calls.length]).toEqual([3, 1_001]);
});
