import { expect, test } from "vitest";
import { createPlaces } from "../../server/interop/mcp/places.js";

const never = () => new AbortController().signal;

test("thousands of callers each get a turn, in order, and never more at once than there are places", async () => {
  const take = createPlaces(256);
  const owners = Array.from({ length: 5_000 }, (_, n) => `user ${n}`);
  const served = [];
  let [held, most] = [0, 0];
  await Promise.all(
    owners.map(async (owner) => {
      const free = await take(owner, never());
      served.push(owner);
      most = Math.max(most, ++held);
      await new Promise(setImmediate);
      held--;
      free();
    }),
  );
  expect(served).toEqual(owners);
  expect(most).toBe(256);
});

test("an owner at their share holds up nobody else, and one who stops waiting takes no place", async () => {
  const take = createPlaces(2);
  const free = await take("ann", never());
  const leaving = new AbortController();
  const [second, third] = [take("ann", leaving.signal), take("ann", never())];
  await take("bob", never());
  leaving.abort(new Error("too late"));
  await expect(second).rejects.toThrow("too late");
  await expect(take("cy", leaving.signal)).rejects.toThrow("too late");
  free();
  await expect(third).resolves.toBeTypeOf("function");
});
