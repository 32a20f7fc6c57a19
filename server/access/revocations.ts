import type { Clock } from "../clock.js";
import type { KeyRing } from "./keys.js";
import { streamLifeMs } from "./limiter.js";

/** Calls `listener` soon after the key is revoked, on any server. Gives the function that stops that. */
export type WhenRevoked = (keyId: string, listener: () => void) => () => void;

const checkMs = 500;

export function watchRevocations(keys: KeyRing, clock: Clock): WhenRevoked {
  const watchers = new Set<{ keyId: string; listener(): void }>();
  let isChecking = false;

  async function check(): Promise<void> {
    // No stream outlives this span. If the store is out of reach, the next check makes up for it.
    const revoked = new Set(await keys.revokedSince(clock.now() - 2 * streamLifeMs).catch(() => []));
    for (const { keyId, listener } of revoked.size > 0 ? watchers : []) if (revoked.has(keyId)) listener();
    isChecking = false;
    schedule();
  }

  function schedule(): void {
    if (isChecking || watchers.size === 0) return;
    isChecking = true;
    clock.after(checkMs, check).unref();
  }

  return (keyId, listener) => {
    const watcher = { keyId, listener };
    watchers.add(watcher);
    schedule();
    return () => void watchers.delete(watcher);
  };
}
