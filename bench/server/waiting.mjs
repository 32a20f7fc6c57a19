import { withServer } from "./driver.mjs";
import { timeFirstToken } from "./workloads.mjs";

export const waitingCalls = 100_000;
/** As the server's `leaveWaiting` makes. */
const callsPerSession = 10;
const sessionsAtOnce = 100;

export function waiting(name, { calls = waitingCalls }) {
  return withServer(name, async (driver) => {
    const { command } = driver;
    async function leaveWaiting(prefix, sessions) {
      for (let first = 0; first < sessions; first += sessionsAtOnce) {
        const userIds = Array.from({ length: sessionsAtOnce }, (_, index) => `${prefix}-${first + index}`);
        await command("leaveWaiting", userIds);
      }
    }
    // So that compiled code and caches are in both measures of the heap.
    for (let round = 0; round < 10; round++) await driver.load({ streams: 200, deltas: 10 });
    await leaveWaiting("warm", 2 * sessionsAtOnce);
    await command("settle");
    const emptyMs = await timeFirstToken(driver);
    const before = await command("liveHeap");
    await leaveWaiting("waiting", calls / callsPerSession);
    await command("settle");
    const fullMs = await timeFirstToken(driver);
    return { heapBytes: ((await command("liveHeap")) - before) / calls, emptyMs, fullMs, ratio: fullMs / emptyMs };
  });
}
