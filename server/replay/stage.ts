import { create } from "@bufbuild/protobuf";
import { IdentitySchema, PageSchema } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import { type Item, ItemState } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import type { JsonObject } from "../../sdk/contract/schema.js";
import { applyStatePatch } from "../../sdk/timeline/states.js";
import { createScreens } from "../access/guards.js";
import { createLimiter } from "../access/limiter.js";
import type { Agent } from "../agents/agent.js";
import { systemClock as clock } from "../clock.js";
import type { Report } from "../diagnostics.js";
import { type Settlement, settle, updateCall } from "../engine/calls.js";
import type { Change } from "../engine/change.js";
import { beginRun, startStep, takeMetadata } from "../engine/run.js";
import { patchTo, putPatch } from "../engine/shared-state.js";
import { holdsLease, leaseOf, type SessionState, stepLeaseId } from "../engine/state.js";
import { createHangs } from "../models/hangs.js";
import type { HistoryItem } from "../models/history.js";
import { contextOf } from "../runtime/context.js";
import { createJournal } from "../runtime/journal.js";
import { modelTurnTaker } from "../runtime/model-turn.js";
import { createOutputs } from "../runtime/output.js";
import { readState, saveMemory } from "../runtime/states.js";
import { runStep } from "../runtime/step-job.js";
import { createSqliteStore } from "../store/sqlite.js";
import type { Scene } from "./conversation.js";
import type { Recording } from "./export.js";
import { type ReadOptions, readRecords } from "./records.js";

export type Stage = Awaited<ReturnType<typeof openStage>>;

/** A session in memory, moved on by hand. It has the server's engine and model step but no worker, so no tool can run. */
export async function openStage({ sessionId, files }: Recording) {
  const store = createSqliteStore(":memory:");
  let lastFault = "";
  const report: Report = (_what, cause) => {
    lastFault = String(Object(cause).message ?? cause);
    return "replay";
  };
  const journal = createJournal(store, report, () => {});
  const parts = {
    clock,
    store,
    journal,
    report,
    limiter: createLimiter(async () => 0, clock),
    hangs: createHangs(clock),
    screenFor: createScreens([], report, clock),
  };
  const openOutput = createOutputs(journal, clock);
  const update = async (decide: (change: Change) => void): Promise<SessionState> =>
    (await journal.update(sessionId, decide)).state;
  for (const { attachment, data } of files)
    if (attachment)
      await store.saveAttachment({ sessionId, owner: { tenantId: "", userId: "" }, attachment, data }, clock.now());
  let turnId = 0;

  return {
    async beginTurn(): Promise<void> {
      turnId = (await journal.read(sessionId)).control.lastItemId + 1;
    },
    addInputs: (items: readonly Item[], history: readonly HistoryItem[]) =>
      update((change) => {
        for (const { id: recordedId, content, posted } of items) {
          const { result } = history.find(({ item }) => item.id === recordedId)?.details ?? {};
          const { id } = change.add({ content, posted, turnId, state: ItemState.COMPLETE });
          if (posted) change.setDetails(id, { afterStepId: change.state.control.lastStepId, result });
        }
        takeMetadata(change, items);
      }),
    /** Adds the text of a step that was stopped, which later steps read. */
    addInterrupted: (items: readonly Item[]) =>
      update((change) => {
        const stepId = change.state.control.lastStepId + 1;
        change.release(stepLeaseId);
        change.setControl({ lastStepId: stepId });
        for (const { content } of items) {
          if (content.case === "message") change.add({ content, turnId, stepId, state: ItemState.INTERRUPTED });
        }
      }),
    /** Gives the agent's shared states these values, whether or not its schemas still take them. */
    async setStates(agent: Agent, owner: Scene["owner"], values: ReadonlyMap<string, { value: JsonObject }>) {
      const user = { userId: owner?.userId ?? "", tenantId: owner?.tenantId };
      for (const contract of agent.state ?? []) {
        const told = values.get(contract.name);
        if (!told) continue;
        const state = await readState(parts, { user, sessionId }, contract);
        const patch = patchTo(state, told.value);
        if (contract.scope === "user") await saveMemory(parts, user, applyStatePatch(state, patch));
        else await update((change) => putPatch(change, patch));
      }
    },
    /** Gives the session once the step has ended or failed. */
    async takeStep(agent: Agent, { owner, manifest }: Scene): Promise<SessionState> {
      const state = await update((change) => {
        const { agent, userId, tenantId, claimsJson, parentSessionId } = owner ?? {};
        const parent = parentSessionId ? { sessionId: parentSessionId, depth: 1 } : undefined;
        const identity = create(IdentitySchema, { agent, userId, tenantId, claimsJson, parent });
        change.set({ identity, page: create(PageSchema, { manifest }) });
        if (change.state.run?.turnId === turnId) startStep(change);
        else beginRun(change, turnId, "");
      });
      const broken = new AbortController();
      const { signal } = broken;
      const token = leaseOf(state, stepLeaseId)?.token ?? "";
      const output = openOutput(sessionId, token, (error) => broken.abort(error));
      const context = contextOf(state);
      await runStep({ ...parts, agents: new Map(), state, agent, context, output, signal }, modelTurnTaker);
      signal.throwIfAborted();
      const after = await journal.read(sessionId);
      if (holdsLease(after, token)) throw new Error("The export has a model step with no message before it.");
      return after;
    },
    settle: (itemId: number, settlement: Settlement) =>
      update((change) => {
        // The notice of a background call's end is among the recorded inputs, and must not be made again.
        updateCall(change, itemId, { background: false });
        settle(change, itemId, settlement);
      }),
    /** What was last thrown by the model or the agent's own code. */
    lastFault: (): string => lastFault,
    records: (options: ReadOptions) => readRecords(store, sessionId, options),
    close: store.close,
  };
}
