import type { Change } from "../engine/change.js";

/**
 * What a backend tool returns in place of a result, when its code ends in a change to the session. `decide` runs in the
 * commit that ends the code's lease, and must defer or settle the call. It may run more than once.
 */
export class Ending {
  constructor(readonly decide: (change: Change, itemId: number) => void) {}
}
