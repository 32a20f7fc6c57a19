import type { Lease } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import { isRepeatable } from "../engine/calls.js";
import { type Change, leaseMs } from "../engine/change.js";
import { handOver, renewLeases, suspicionOf } from "../engine/deadlines.js";
import {
  agentNameOf,
  holdsLease,
  isCallLease,
  isStepLease,
  type SessionState,
  wrapUpLeaseId,
} from "../engine/state.js";
import { createStagger } from "../pace.js";
import { contextOf } from "./context.js";
import type { Job, Services } from "./job.js";
import type { Decide } from "./journal.js";
import { modelTurnTaker } from "./model-turn.js";
import { createOutputs, type Output } from "./output.js";
import { joinParent } from "./relay.js";
import { isRemote, runStep } from "./step-job.js";
import { startSweeping } from "./sweeper.js";
import { runTool } from "./tool-job.js";
import { createTrials } from "./trials.js";
import { wrapUp } from "./wrap-up.js";

export interface WorkerOptions {
  waitUntil?: (work: Promise<unknown>) => void;
}

/** Does the work that this server holds leases for, and sweeps each second. */
export interface Worker {
  start(sessionId: string, lease: Lease): void;
  sweep(): Promise<void>;
  close(): Promise<void>;
  /** Whether `close` has seen the last job end. No command may grant a lease after that. */
  hasClosed(): boolean;
}

interface Running {
  sessionId: string;
  lease: Lease;
  controller: AbortController;
  output: Output;
  renewedAt: number;
  done: Promise<void>;
}

const unpromptedStepsAtOnce = 16;
const lookMs = 1_000;
const renewAfterMs = leaseMs / 3;
/** How long `close` waits for backend tools, whose outcome is otherwise unknown. */
const closeGraceMs = 5_000;

export function createWorker(services: Services, { waitUntil }: WorkerOptions): Worker {
  const { clock, store, journal, agents, report } = services;
  const openOutput = createOutputs(journal, clock);
  const tryAlone = createTrials(clock);
  const staggered = createStagger(unpromptedStepsAtOnce);
  const running = new Map<string, Running>();
  // A token is unique only within its session.
  const keyOf = (sessionId: string, token: string): string => `${sessionId} ${token}`;
  /** So that renewals do not pile up behind a store that is out of reach. */
  const renewing = new Set<string>();
  let phase: "open" | "closing" | "closed" = "open";
  const isClosing = (): boolean => phase !== "open";
  const renewals = clock.every(lookMs, renew).unref();
  const sweeping = startSweeping({ clock, store, report, update, renewAlive, isClosing });

  function start(sessionId: string, lease: Lease): void {
    const controller = new AbortController();
    const giveUp = (error: unknown): void => {
      if (!controller.signal.aborted) report("A run was interrupted, and will be resumed", error, sessionId);
      controller.abort(error);
    };
    const key = keyOf(sessionId, lease.token);
    const job = { sessionId, lease, controller, output: openOutput(sessionId, lease.token, giveUp) };
    const done = work(job, giveUp).finally(() => running.delete(key));
    running.set(key, { ...job, renewedAt: clock.now(), done });
    waitUntil?.(done);
  }

  async function work(running: Omit<Running, "renewedAt" | "done">, giveUp: (error: unknown) => void): Promise<void> {
    const { sessionId, lease, controller, output } = running;
    const { itemId, token } = lease;
    const { signal } = controller;
    const { session, release } = journal.watch(sessionId, () => {
      output.checkLogReaches(session.state.cursor);
      if (!holdsLease(session.state, token)) controller.abort();
    });
    try {
      const state = session.state.identity?.parent ? await joinParent(services, session.state) : session.state;
      if (!state) return void release();
      const context = contextOf(state);
      const job = { ...services, state, agent: agents.get(agentNameOf(state)), context, output, signal };
      // What another server can do just as well is not begun on one that is closing.
      const isForNextServer = isClosing() && (!isCallLease(lease) || isRepeatable(state, itemId));
      if (isForNextServer) controller.abort();
      else if (itemId === wrapUpLeaseId) await wrapUp(job);
      else await (isStepLease(lease) ? takeStep(job, lease) : runTool(job, itemId));
    } catch (error) {
      giveUp(error);
    }
    await output.flushDeferred();
    release();
    if (isClosing()) await update(sessionId, (change) => handOver(change, token));
  }

  async function takeStep(job: Job, lease: Lease): Promise<void> {
    // Thousands of reminders may come due at once. Their answers must hold up neither the rest of them nor any user.
    if (job.state.control.unpromptedRuns > 0) await staggered();
    const run = (): Promise<void> => runStep(job, isRemote(job.agent) ? job.agent.turnTaker : modelTurnTaker);
    const suspicion = suspicionOf(lease);
    return suspicion === undefined ? run() : tryAlone(job, suspicion, run);
  }

  /** Gives the session as the decision leaves it, or undefined if that failed. */
  function update(id: string, decide: Decide): Promise<SessionState | undefined> {
    return journal.update(id, decide).then(
      ({ state }) => state,
      (error) => void report("Updating a session failed", error, id),
    );
  }

  function renewAlive(change: Change): void {
    renewLeases(change, (token) => running.get(keyOf(change.state.id, token))?.controller.signal.aborted === false);
  }

  function renew(): void {
    const now = clock.now();
    const jobs = [...running.values()];
    const due = new Set(jobs.filter((job) => now - job.renewedAt >= renewAfterMs).map((job) => job.sessionId));
    for (const job of jobs.filter(({ sessionId }) => due.has(sessionId))) {
      job.renewedAt = now;
      void job.output.flushDeferred();
    }
    for (const id of due) {
      if (renewing.has(id)) continue;
      renewing.add(id);
      void update(id, renewAlive).then(() => renewing.delete(id));
    }
  }

  /** Resolves once these sessions have no job here. Each job starts the next before it ends. */
  async function finished(sessionIds: ReadonlySet<string>): Promise<void> {
    const jobs = [...running.values()].filter((job) => sessionIds.has(job.sessionId));
    if (jobs.length > 0) await Promise.all(jobs.map((job) => job.done)).then(() => finished(sessionIds));
  }

  async function drain(): Promise<void> {
    do {
      await Promise.all([...running.values()].map((job) => job.done));
      await journal.drained();
    } while (running.size > 0);
  }

  return {
    start,
    async sweep() {
      await sweeping.run();
      // In a process that has thawed, the timer comes first, and what it resumes belongs to no request.
      waitUntil?.(finished(new Set([...running.values()].map((job) => job.sessionId))));
    },
    async close() {
      phase = "closing";
      const abortAll = (): void => {
        for (const job of running.values()) job.controller.abort();
      };
      for (const job of running.values()) if (!isCallLease(job.lease)) job.controller.abort();
      const grace = clock.after(closeGraceMs, abortAll);
      await sweeping.stop();
      await drain();
      phase = "closed";
      // For a command that was decided just before that.
      await drain();
      grace.cancel();
      renewals.cancel();
    },
    hasClosed: () => phase === "closed",
  };
}
