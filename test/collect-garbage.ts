import { setImmediate as nextTurn } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

setFlagsFromString("--expose-gc");
const collect = runInNewContext("gc");

/** Drops all that is only weakly held. A WeakRef keeps its target until the turn ends, and a finalizer runs after it. */
export async function collectGarbage() {
  for (let round = 0; round < 2; round++) {
    await nextTurn();
    collect();
  }
  await nextTurn();
}
