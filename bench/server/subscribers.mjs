import assert from "node:assert/strict";
import { nowMs } from "../meters.mjs";
import { percentile } from "../stats.mjs";
import { read, send } from "./contenders/sidecall.mjs";
import { withServer } from "./driver.mjs";
import { subscribe } from "./rpc.mjs";
import { answerTo, questionFor } from "./script.mjs";
import { holdsOf, timeFirstToken } from "./workloads.mjs";

/** The subscribers are still connecting while these deltas are due. */
const openingDeltas = 50;

export function fanOut(name) {
  return withServer(name, async ({ command, connect }) => {
    async function follow(id, count) {
      const script = { id, deltas: 250, intervalMs: 20 };
      const before = await command("cpu");
      const sessionId = await send(connect("user"), questionFor(script));
      async function subscriber() {
        const arrivals = [];
        let received;
        await read(subscribe(connect("user"), sessionId), (text) => {
          received = text;
          arrivals.push({ at: nowMs(), length: text.length });
        });
        assert.equal(received, answerTo(script));
        return { arrivals };
      }
      const turns = await Promise.all(Array.from({ length: count }, subscriber));
      const cpu = ((await command("cpu")) - before) / script.deltas / count;
      const start = (await command("startTimes"))[id];
      const holds = turns.flatMap((turn) => holdsOf(turn, start, script.intervalMs).slice(openingDeltas));
      return { cpu, p99Hold: percentile(holds, 0.99) };
    }
    await follow(1, 200);
    return { fewCpu: (await follow(2, 20)).cpu, ...(await follow(3, 200)) };
  });
}

export const idleLoad = { approvals: 100_000, subscribers: 10_000 };

export function idle(name) {
  return withServer(name, async (driver) => {
    const { command, connect } = driver;
    for (let round = 0; round < 10; round++) await driver.load({ streams: 200, deltas: 10 });
    const emptyMs = await timeFirstToken(driver);
    const sessionIds = [];
    for (const users of usersInGroups(idleLoad.approvals)) sessionIds.push(...(await command("askApprovals", users)));
    await command("settle");
    const streams = [];
    for (const users of usersInGroups(idleLoad.subscribers)) {
      const opened = users.map((user, index) => subscribe(connect(user), sessionIds[streams.length + index]));
      for (const { value } of await Promise.all(opened.map((stream) => stream.next()))) assert.ok(value.snapshot);
      streams.push(...opened);
    }
    // Each stream has a heartbeat soon after its snapshot, and the next 15 s later. Both show that it is still open.
    const heartbeats = async () => {
      for (const { value } of await Promise.all(streams.map((stream) => stream.next())))
        assert.deepEqual(value.events, []);
    };
    await heartbeats();
    let isBeating = true;
    const beaten = heartbeats().finally(() => {
      isBeating = false;
    });
    const [waits, sizes] = [[], []];
    while (isBeating) {
      waits.push(await timeFirstToken(driver));
      sizes.push(await command("residentBytes"));
    }
    await beaten;
    const [fullMs, residentMb] = [Math.max(...waits), Math.max(...sizes) / 1e6];
    await Promise.all(streams.map((stream) => stream.return()));
    return { residentMb, emptyMs, fullMs, ratio: fullMs / emptyMs };
  });
}

function* usersInGroups(count, size = 250) {
  for (let first = 0; first < count; first += size)
    yield Array.from({ length: size }, (_, index) => `idle-${first + index}`);
}
