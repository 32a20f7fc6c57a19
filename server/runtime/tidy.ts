import { erase, idleSinceOf } from "../engine/erase.js";
import type { Services } from "./job.js";
import { type Repeating, repeat } from "./repeat.js";
import { indexOldSessions } from "./search-rows.js";

export interface Retention {
  /** Sessions that have been idle for this long are deleted. */
  retentionMs?: number;
  eventRetentionMs?: number;
}

const defaultEventRetentionMs = 7 * 24 * 60 * 60_000;
const expiryMs = 60_000;
const sessionsAtOnce = 16;

/**
 * Removes what is old or deleted, and indexes what is older than the index. That can take minutes, so it runs apart from
 * the sweep, which resumes runs.
 */
export function startTidying(services: Services, options: Retention): Repeating {
  const { clock, store, journal, report } = services;
  const { retentionMs, eventRetentionMs = defaultEventRetentionMs } = options;
  let expiredAt = -Infinity;
  let hasOldSessions = true;

  /** Says whether it did. */
  async function eraseIfIdle(id: string, since: number): Promise<boolean> {
    try {
      const { state } = await journal.update(id, (change) => {
        // It may have come back to life since it was listed.
        if ((idleSinceOf(change.state) ?? Infinity) <= since) erase(change);
      });
      return !state.identity;
    } catch (error) {
      report("Deleting an old session failed", error, id);
      return false;
    }
  }

  async function eraseIdle(since: number): Promise<void> {
    // A session that could not be erased stays first in the list, and must not keep the others waiting.
    const passedOver = new Set<string>();
    for (;;) {
      const ids = (await store.inactive(since, sessionsAtOnce)).filter((id) => !passedOver.has(id));
      if (ids.length === 0) return;
      await Promise.all(ids.map(async (id) => (await eraseIfIdle(id, since)) || passedOver.add(id)));
      await store.purge();
    }
  }

  async function tidy(): Promise<void> {
    await store.purge();
    if (retentionMs !== undefined) await eraseIdle(clock.now() - retentionMs);
    if (clock.now() - expiredAt >= expiryMs) await removeExpired(clock.now());
    if (hasOldSessions) hasOldSessions = await indexOldSessions(services);
  }

  async function removeExpired(now: number): Promise<void> {
    expiredAt = now;
    await store.removeExpired(now);
    if (retentionMs !== undefined) {
      await store.removeIdleUserStates(now - retentionMs);
      await store.removeIdleGrants();
    }
    await store.removeEvents(now - eventRetentionMs, now);
  }

  const tidying = repeat(clock, tidy, (error) => report("Removing old data failed", error));
  tidying.timer.unref();
  return tidying;
}
