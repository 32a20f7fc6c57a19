// Where a call may run. A URL or a scope may hold a secret, so the server is given only a hash.
import { hashOf } from "./hash.js";
import { createSlot } from "./storage.js";

/** Empty for a client that has no URL. */
export function locationNow(): string {
  const url = globalThis.document?.location?.href;
  return url ? hashOf(url) : "";
}

/** Where a handler found the page and, once the page has settled, where it left it. */
interface Move {
  callId: string;
  /** Names the model's step that made the call. */
  step: string;
  from: string;
  to?: string;
}

export type StepMoves = ReturnType<typeof createStepMoves>;

/** How the latest step's own handlers have moved this tab. Stored, since a move may load another document. */
export function createStepMoves(storageKey: string | null) {
  const slot = createSlot<Move[]>(storageKey, "moves", "sessionStorage");
  const all = (): Move[] => slot.get() ?? [];
  return {
    begin(step: string, callId: string): void {
      slot.set([...all().filter((move) => move.step === step), { callId, step, from: locationNow() }]);
    },
    /** With no call, ends those that the last page left open. */
    end(callId?: string): void {
      const ended = all().map((move) => (!callId || move.callId === callId ? { to: locationNow(), ...move } : move));
      const moves = ended.filter(({ from, to }) => from !== to);
      slot.set(moves.length > 0 ? moves : undefined);
    },
    /** Whether this step has brought the page from that location to where it is now. */
    ledHere(step: string, location: string): boolean {
      const here = locationNow();
      return all().some(({ to = here, ...move }) => move.step === step && move.from === location && to === here);
    },
  };
}

export type Scope = string | number | undefined;

type Scoped = { scope?: Scope | (() => Scope) };

export function scopeOf({ scope }: Scoped): Scope {
  return typeof scope === "function" ? scope() : scope;
}

/** Empty for a tool that declares no scope. */
export function scopeNow(tool: Scoped): string {
  const value = scopeOf(tool);
  return value == null ? "" : hashOf(String(value));
}
