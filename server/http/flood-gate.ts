import type { User } from "../../sdk/contract/tool.js";
import type { Clock } from "../clock.js";
import { fullIdOf } from "../full-id.js";
import { waitForTurn } from "../turns.js";

const windowMs = 100;
/** More than a page sends at once. */
const freeRequests = 10;

/** Gives the function that holds a request back if its user is sending a flood of them, each cheap in itself. */
export function createFloodGate(clock: Clock): (user: User) => Promise<void> | undefined {
  const counts = new Map<string, number>();
  let windowEnd = 0;
  return (user) => {
    if (clock.elapsed() >= windowEnd) {
      counts.clear();
      windowEnd = clock.elapsed() + windowMs;
    }
    const name = fullIdOf(user);
    const count = (counts.get(name) ?? 0) + 1;
    counts.set(name, count);
    return count > freeRequests ? waitForTurn(user) : undefined;
  };
}
