import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { createConnection } from "../../server/interop/mcp/connection.js";
import { settingsFrom } from "../../server/interop/mcp/options.js";
import { createPool } from "../../server/interop/mcp/pool.js";

vi.mock("../../server/interop/mcp/connection.js");
beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** Many users call at once. The connections that are being made share one CPU, of which each needs `connectMs`. */
async function burst(server, calls, connectMs) {
  let [connecting, made] = [0, 0];
  vi.mocked(createConnection).mockImplementation((_, context) => ({
    context,
    close: async () => {},
    async prepare() {
      made++;
      connecting++;
      for (let done = 0; done < connectMs; done += 100 / connecting) await new Promise((go) => setTimeout(go, 100));
      connecting--;
    },
  }));
  const pool = createPool(settingsFrom({ name: "desk", tools: ["open"], ...server }));
  const errors = [];
  for (let n = 0; n < calls; n++) {
    const context = { user: { userId: `user ${n}` }, sessionId: `session ${n}` };
    pool.take(context, { waitMs: 30_000 }).then(pool.keep, ({ message }) => errors.push(message));
  }
  await vi.runAllTimersAsync();
  return { made, errors };
}

const http = { url: "http://127.0.0.1/mcp", maxConnections: 8 };

test("the wait for a turn is not taken from the time to connect", async () => {
  expect(await burst(http, 32, 1_000)).toEqual({ made: 32, errors: [] });
});

test("calls whose turn does not come are told so, and no connection is made for them", async () => {
  const errors = Array(68).fill("The desk server has too many calls in progress, so the tool did not run.");
  expect(await burst(http, 100, 1_000)).toEqual({ made: 32, errors });
});

test("processes start a few at a time, since all at once none would be ready in time", async () => {
  expect(await burst({ command: "desk" }, 32, 500)).toEqual({ made: 32, errors: [] });
});
