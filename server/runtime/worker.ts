import { setTimeout as delay } from "node:timers/promises";
import { fromBinary, toBinary } from "@bufbuild/protobuf";
import { EntrySchema, type Lease } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import { userOf } from "../access/identity.js";
import { type Change, leaseMs } from "../engine/change.js";
import { compactEntries } from "../engine/compact.js";
import { handOver, renewLeases, settleOverdue } from "../engine/deadlines.js";
import { isDeleted } from "../engine/erase.js";
import { holdsLease, stepLeaseId } from "../engine/state.js";
import { removeExpired } from "../store/expired.js";
import type { StoredEntry } from "../store/store.js";
import type { Parts } from "./job.js";
import type { Decide } from "./journal.js";
import { createOutputs } from "./output.js";
import type { Extras } from "./seal.js";
import { runStep } from "./step-job.js";
import { runTool } from "./tool-job.js";

export interface WorkerOptions {
  /** Sessions that have been idle for this long are deleted. */
  retentionMs?: number;
  waitUntil?: (work: Promise<unknown>) => void;
}

/** Does the work that this server holds leases for, and settles what any server has left overdue. */
export interface Worker {
  start(sessionId: string, lease: Lease): void;
  sweep(): Promise<void>;
  close(): Promise<void>;
}

interface Running {
  sessionId: string;
  lease: Lease;
  controller: AbortController;
  renewedAt: number;
  done: Promise<void>;
}

const sweepMs = 1_000;
const sweepBatch = 200;
const tidyMs = 60_000;
const renewAfterMs = leaseMs / 3;
/** How long `close` waits for backend tools, whose outcome is otherwise unknown. */
const closeGraceMs = 5_000;

export function createWorker(parts: Parts, { retentionMs, waitUntil }: WorkerOptions): Worker {
  const { store, journal, agents, report } = parts;
  const openOutput = createOutputs(journal);
  const running = new Map<string, Running>();
  // A token is unique only within its session.
  const keyOf = (sessionId: string, token: string): string => `${sessionId} ${token}`;
  /** So that renewals do not pile up behind a store that is out of reach. */
  const renewing = new Set<string>();
  let sweeping: Promise<void> | undefined;
  let closing = false;
  let tidiedAt = 0;
  const timer = setInterval(() => {
    renew();
    if (!closing && !sweeping) sweep().catch((error) => report("The sweep failed", error));
  }, sweepMs).unref();

  function start(sessionId: string, lease: Lease): void {
    const controller = new AbortController();
    if (closing && lease.itemId === stepLeaseId) controller.abort();
    const key = keyOf(sessionId, lease.token);
    const done = work(sessionId, lease, controller).finally(() => running.delete(key));
    running.set(key, { sessionId, lease, controller, renewedAt: Date.now(), done });
    waitUntil?.(done);
  }

  async function work(sessionId: string, { itemId, token }: Lease, controller: AbortController): Promise<void> {
    const { signal } = controller;
    const giveUp = (error: unknown): void => {
      if (!signal.aborted) report("A run was interrupted, and will be resumed", error, sessionId);
      controller.abort(error);
    };
    const { session, release } = journal.watch(sessionId, () => {
      if (!holdsLease(session.state, token)) controller.abort();
    });
    try {
      const { state } = session;
      const context = { user: userOf(state), sessionId };
      const output = openOutput(sessionId, token, giveUp);
      const job = { ...parts, state, agent: agents.get(state.identity?.agent ?? ""), context, output, signal };
      if (!signal.aborted) await (itemId === stepLeaseId ? runStep(job) : runTool(job, itemId));
    } catch (error) {
      giveUp(error);
    }
    release();
    if (closing) await update(sessionId, (change) => handOver(change, token));
  }

  /** Says whether it worked. */
  function update(id: string, decide: Decide): Promise<boolean> {
    return journal.update(id, decide).then(
      () => true,
      (error) => {
        report("Updating a session failed", error, id);
        return false;
      },
    );
  }

  function renewAlive(change: Change): void {
    renewLeases(change, (token) => running.get(keyOf(change.state.id, token))?.controller.signal.aborted === false);
  }

  function renew(): void {
    const now = Date.now();
    const jobs = [...running.values()];
    const due = new Set(jobs.filter((job) => now - job.renewedAt >= renewAfterMs).map((job) => job.sessionId));
    for (const job of jobs) if (due.has(job.sessionId)) job.renewedAt = now;
    for (const id of due) {
      if (renewing.has(id)) continue;
      renewing.add(id);
      void update(id, renewAlive).then(() => renewing.delete(id));
    }
  }

  async function wake(change: Change, extras: Extras): Promise<void> {
    // After a long pause, work that is still alive here is not given up for dead.
    renewAlive(change);
    settleOverdue(change);
    const { id, control } = change.state;
    if (control.compactTime === 0 || control.compactTime > change.now) return;
    if (isDeleted(change.state)) return store.forget(id);
    extras.compacted = compacted(await store.uncompactedEntries(id));
    change.setControl({ compactTime: 0 });
  }

  async function updateAll(find: () => Promise<string[]>, decide: Decide): Promise<void> {
    for (let more = true; more && !closing; ) {
      const ids = await find();
      const worked = await Promise.all(ids.map((id) => update(id, decide)));
      more = ids.length === sweepBatch && worked.every(Boolean);
    }
  }

  async function sweepAll(): Promise<void> {
    await updateAll(() => store.overdue(Date.now(), sweepBatch), wake);
    if (Date.now() - tidiedAt >= tidyMs) {
      tidiedAt = Date.now();
      await removeExpired(store, tidiedAt);
    }
    if (retentionMs === undefined) return;
    const since = Date.now() - retentionMs;
    await updateAll(
      () => store.inactive(since, sweepBatch),
      ({ state }, extras) => {
        // It may have come back to life since it was listed.
        extras.erases = state.identity && state.control.activeTime <= since;
      },
    );
  }

  /** Resolves once these sessions have no job here. Each job starts the next before it ends. */
  async function finished(sessionIds: ReadonlySet<string>): Promise<void> {
    const jobs = [...running.values()].filter((job) => sessionIds.has(job.sessionId));
    if (jobs.length > 0) await Promise.all(jobs.map((job) => job.done)).then(() => finished(sessionIds));
  }

  function sweep(): Promise<void> {
    sweeping ??= sweepAll().finally(() => {
      sweeping = undefined;
    });
    return sweeping;
  }

  return {
    start,
    async sweep() {
      // One that is under way may have looked before the caller's reason arose.
      await sweeping?.catch(() => {});
      await sweep();
      // In a process that has thawed, the timer comes first, and what it resumes belongs to no request.
      waitUntil?.(finished(new Set([...running.values()].map((job) => job.sessionId))));
    },
    async close() {
      closing = true;
      const grace = new AbortController();
      const abortAll = (): void => {
        for (const job of running.values()) job.controller.abort();
      };
      for (const job of running.values()) if (job.lease.itemId === stepLeaseId) job.controller.abort();
      delay(closeGraceMs, undefined, { signal: grace.signal }).then(abortAll, () => {});
      await sweeping?.catch(() => {});
      do {
        await Promise.all([...running.values()].map((job) => job.done));
        await journal.drained();
      } while (running.size > 0);
      grace.abort();
      clearInterval(timer);
    },
  };
}

function compacted(stored: StoredEntry[]): StoredEntry[] {
  const entries = compactEntries(stored.map(({ bytes }) => fromBinary(EntrySchema, bytes)));
  return stored.flatMap(({ seq }, index) => {
    const entry = entries[index];
    return entry ? [{ seq, bytes: toBinary(EntrySchema, entry) }] : [];
  });
}
