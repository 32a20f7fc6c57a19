import { setImmediate } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { takeTurn } from "./turns.js";

test("a user's next turn follows a rest as long as three times their work, and nobody else waits", async () => {
  const clock = vi.spyOn(performance, "now").mockReturnValue(0);
  onTestFinished(() => clock.mockRestore());
  const begun = [];
  const take = (userId) => takeTurn({ userId }).then((end) => begun.push(userId) && end);
  const endFirst = await take("ann");
  const second = take("ann");
  (await take("bob"))();
  await setImmediate();
  expect(begun).toEqual(["ann", "bob"]);

  clock.mockReturnValue(50);
  const startTime = Date.now();
  endFirst();
  (await second)();
  expect(Date.now() - startTime).toBeGreaterThan(140);
});

test("a user does not pay for a turn in which the process was frozen", async () => {
  const clock = vi.spyOn(performance, "now").mockReturnValue(0);
  onTestFinished(() => clock.mockRestore());
  const end = await takeTurn({ userId: "cy" });
  const next = takeTurn({ userId: "cy" });
  clock.mockReturnValue(3_600_000);
  end();
  await expect(next.then((endNext) => endNext())).resolves.toBeUndefined();
});
