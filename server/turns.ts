import { setImmediate, setTimeout } from "node:timers";
import type { User } from "../sdk/contract/tool.js";
import { fullIdOf } from "./full-id.js";

// All users share one thread. Work whose cost a user controls, such as decoding a body or checking a value, is done one
// piece at a time for each user, with rests in which everyone else is served.

interface Line {
  /** Resolves when the last in line has had its turn. */
  last: Promise<void>;
  workedMs: number;
}

const spellMs = 10;
/** So one user has at most a quarter of the thread. */
const restPerWork = 3;
/** A turn that seems to have taken far longer was waiting for the database, or its process was frozen. */
const maxRestMs = 2_000;

/** One for the process, as the thread is. */
const lines = new Map<string, Line>();

/** Waits for the user's turn. Gives the function that ends it, which must be called once. */
export async function takeTurn(user: User): Promise<() => void> {
  const name = fullIdOf(user);
  const line = lines.get(name) ?? { last: Promise.resolve(), workedMs: 0 };
  lines.set(name, line);
  const before = line.last;
  let admitNext: () => void;
  const own = new Promise<void>((resolve) => {
    admitNext = resolve;
  });
  line.last = own;
  const leave = (): void => {
    admitNext();
    // Not at once, so that pieces which follow each other with no break add up to a spell.
    setImmediate(() => line.last === own && lines.delete(name));
  };
  await before;
  const startTime = performance.now();
  return () => {
    line.workedMs += performance.now() - startTime;
    if (line.workedMs < spellMs) return leave();
    setTimeout(leave, Math.min(line.workedMs * restPerWork, maxRestMs));
    line.workedMs = 0;
  };
}

/** Waits for the user's turn, which lasts until the work that follows has had to wait for something. */
export async function waitForTurn(user: User): Promise<void> {
  setImmediate(await takeTurn(user));
}
