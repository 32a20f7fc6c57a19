// The measured process: one contender's server, and the meters that the benchmark reads.
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { Session } from "node:inspector/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { offer } from "../child.mjs";
import { cpuMicroseconds } from "../meters.mjs";
import { release, startTimes } from "./model.mjs";

const [name, options] = process.argv.slice(2);
const { serve } = await import(`./contenders/${name}.mjs`);
const { listener, settle, storedBytes, askApprovals, leaveWaiting } = await serve(JSON.parse(options));
const server = createServer(listener).listen(0, "127.0.0.1");
const inspector = new Session();
await once(server, "listening");

offer({
  port: () => server.address().port,
  cpu: cpuMicroseconds,
  startTimes: () => startTimes,
  release,
  askApprovals,
  leaveWaiting,
  residentBytes: () => process.memoryUsage.rss(),
  settle: () => settle?.(),
  storedBytes: () => storedBytes?.() ?? { pages: 0, payload: 0 },

  async liveHeap() {
    // What finalizers and closing sockets let go is freed only by a later collection.
    for (let pass = 0; pass < 3; pass++) {
      await sleep(100);
      globalThis.gc();
    }
    return process.memoryUsage().heapUsed;
  },

  async startProfile() {
    inspector.connect();
    await inspector.post("Profiler.enable");
    await inspector.post("Profiler.setSamplingInterval", { interval: 250 });
    await inspector.post("Profiler.start");
  },

  async writeProfile(file) {
    const { profile } = await inspector.post("Profiler.stop");
    writeFileSync(file, JSON.stringify(profile));
  },
});
