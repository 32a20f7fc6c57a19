// Loaded before the demo with --import, so that a test sets its pace. A pause of HELD_PAUSE_MS lasts until the test
// lets it end: each line on stdin is how many more may, or "Infinity".
import { EventEmitter, once } from "node:events";
import { syncBuiltinESMExports } from "node:module";
import { createInterface } from "node:readline";
import timers from "node:timers/promises";

const grants = new EventEmitter();
let allowed = 0;
createInterface(process.stdin).on("line", (line) => {
  allowed += Number(line);
  grants.emit("more");
});
process.stdin.unref();

const pause = timers.setTimeout;
timers.setTimeout = async (ms, value, options) => {
  if (ms === Number(process.env.HELD_PAUSE_MS)) {
    while (allowed === 0) await once(grants, "more", options);
    allowed--;
  }
  return pause(ms, value, options);
};
syncBuiltinESMExports();
