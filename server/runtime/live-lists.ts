import { createHash } from "node:crypto";
import type { WhenRevoked } from "../access/revocations.js";
import type { Clock } from "../clock.js";
import type { Change } from "../engine/change.js";
import { fullIdOf } from "../full-id.js";
import type { ListingTable, Owner } from "../store/listings.js";
import type { Append } from "../store/store.js";

/** A user's sessions, or the open handoffs. */
type List = Owner | "handoffs";

export type LiveLists = ReturnType<typeof createLiveLists>;

/** Under the 30 s after which many proxies give up. */
const waitMs = 25_000;
const lookMs = 750;
/** A row shows a while after the time that it bears, and by another server's clock. Any later one waits out `waitMs`. */
const lateMs = 3_000;

export function versionOf(content: unknown): string {
  return createHash("sha256").update(JSON.stringify(content)).digest("base64url").slice(0, 16);
}

/**
 * Holds readers until their list changes. They cost nothing meanwhile: this server's commits wake them at once, and one
 * query for all of them finds those of other servers.
 */
export function createLiveLists(store: ListingTable, clock: Clock, whenRevoked: WhenRevoked) {
  const waiting = new Map<string, Set<() => void>>();
  let seen = new Set<string>();
  let isLooking = false;
  let isClosed = false;

  const keyOf = (list: List): string => (list === "handoffs" ? "" : fullIdOf(list));

  function wake(list: List): void {
    for (const waiter of waiting.get(keyOf(list)) ?? []) waiter();
  }

  /** A row does not say that it has just left the handoffs, so any change may be one of theirs. */
  function changed(owner: Owner): void {
    wake(owner);
    wake("handoffs");
  }

  async function look(): Promise<void> {
    // If the store is out of reach, each reader's own last read will meet that.
    const rows = await store.listingsChangedSince(clock.now() - lookMs - lateMs).catch(() => []);
    const found = new Map(rows.map((row) => [JSON.stringify(row), row]));
    for (const [content, row] of found) if (!seen.has(content)) changed(row);
    seen = new Set(found.keys());
    isLooking = false;
    lookSoon();
  }

  function lookSoon(): void {
    if (isLooking || isClosed || waiting.size === 0) return;
    isLooking = true;
    clock.after(lookMs, look).unref();
  }

  return {
    /** Gives what `read` does, as soon as its version is not `known`, or else after a while. */
    async whenChanged<Page extends { version: string }>(
      list: List,
      known: string,
      { signal, keyId }: { signal: AbortSignal; keyId?: string },
      read: () => Promise<Page>,
    ): Promise<Page> {
      if (!known) return read();
      const key = keyOf(list);
      let isDue = false;
      let isRevoked = false;
      let resume = (): void => {};
      const waiter = (): void => resume();
      const timer = clock.after(waitMs, () => {
        isDue = true;
        resume();
      });
      const waiters = waiting.get(key) ?? new Set();
      waiting.set(key, waiters.add(waiter));
      signal.addEventListener("abort", waiter);
      const unwatch =
        keyId &&
        whenRevoked(keyId, () => {
          isRevoked = true;
          resume();
        });
      const isOver = (): boolean => isClosed || isRevoked || signal.aborted;
      lookSoon();
      try {
        for (;;) {
          // Made first, so that a change during the read is not missed.
          const woken = new Promise<void>((resolve) => {
            resume = resolve;
          });
          const page = await read();
          if (page.version !== known || isDue || isOver()) return page;
          await woken;
          if (isOver()) return page;
        }
      } finally {
        timer.cancel();
        if (unwatch) unwatch();
        signal.removeEventListener("abort", waiter);
        waiters.delete(waiter);
        if (waiters.size === 0) waiting.delete(key);
      }
    },

    note({ state: { identity, handoff } }: Change, { listing, erases }: Append): void {
      if (!identity || !(listing || erases)) return;
      wake(identity);
      if (handoff) wake("handoffs");
    },

    close(): void {
      isClosed = true;
      for (const waiters of waiting.values()) for (const waiter of waiters) waiter();
    },
  };
}
