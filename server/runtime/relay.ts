import { create } from "@bufbuild/protobuf";
import type { Identity } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import { RunState } from "../../gen/ts/sidecall/v1/session_pb.js";
import { type Item, Role } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { ToolCallState, ToolResultSchema } from "../../gen/ts/sidecall/v1/tool_pb.js";
import * as limits from "../../sdk/contract/limits.js";
import { asReason } from "../../sdk/contract/text-size.js";
import { Blocked } from "../access/guards.js";
import { screenSettlement } from "../access/screening.js";
import { type Settlement, settle } from "../engine/calls.js";
import type { Change } from "../engine/change.js";
import {
  type ChildCall,
  childCalls,
  createChild,
  finishRelay,
  followChild,
  hasAnswered,
  stopChild,
} from "../engine/children.js";
import { copiesByOriginal, type Original } from "../engine/copies.js";
import { erase } from "../engine/erase.js";
import { advance } from "../engine/run.js";
import { detailsOf, phaseOf, type SessionState } from "../engine/state.js";
import { startOf } from "../engine/text.js";
import type { Store } from "../store/store.js";
import { contextOf } from "./context.js";
import type { Services } from "./job.js";
import { screenOf } from "./job.js";
import type { LogReader } from "./log-reader.js";
import { findFinished } from "./reads.js";

// Carries changes between a session and its subagents' sessions. Each step compares the two as they stand, so any
// server may do it, any number of times. A parent's decision may read a child, and never the other way, or two could
// wait for each other.

/** Within the limit on a result, whatever the characters. */
const answerLength = limits.resultBytes / 4;

/** Relays each change that this server commits. Those of one session go one at a time, and several in one go. */
export function createRelay(services: Services, waitUntil: (work: Promise<unknown>) => void) {
  const running = new Map<string, Promise<void>>();
  const changed = new Set<string>();
  let isClosed = false;

  async function relayAll(id: string): Promise<void> {
    while (changed.delete(id) && !isClosed) {
      await relay(services, id).catch((error) => services.report("Reaching a subagent's session failed", error, id));
    }
    running.delete(id);
  }

  return {
    note({ state: { id, identity, control }, entry }: Change): void {
      if (isClosed || !(control.relayTime || (identity?.parent && entry.events.length > 0))) return;
      changed.add(id);
      if (running.has(id)) return;
      const work = relayAll(id);
      running.set(id, work);
      waitUntil(work);
    },
    /** What is left is the next server's. */
    async close(): Promise<void> {
      isClosed = true;
      await Promise.all(running.values());
    },
  };
}

async function relay(services: Services, id: string): Promise<void> {
  const { journal } = services;
  const state = await journal.read(id);
  if (state.identity?.parent) await tellParent(services, state);
  if (!state.control.relayTime) return;
  await (phaseOf(state) === "deleted" ? eraseChildren(services, id) : tellChildren(services, state));
  await journal.update(id, (change) => {
    // Whoever made a later change relays that too.
    if (change.state.mark === state.mark) finishRelay(change);
  });
}

/**
 * A subagent's session as its next step or call is to see it: on the page that the user is on now, and with their
 * latest claims. By then the user's own session shows that work as started, so a Stop there tells the truth about it.
 * Undefined if it is no longer wanted.
 */
export async function joinParent(services: Services, state: SessionState): Promise<SessionState | undefined> {
  if (!state.identity?.parent) return state;
  const told = await tellParent(services, state);
  const above = told && (await joinParent(services, told));
  const { agent, parent } = state.identity;
  return above && { ...state, page: above.page, identity: { ...(above.identity as Identity), agent, parent } };
}

/** Gives the parent, unless it no longer waits for this child, which is then stopped. */
export async function tellParent(
  services: Services,
  { id, identity }: SessionState,
): Promise<SessionState | undefined> {
  const { journal } = services;
  const parentId = identity?.parent?.sessionId ?? "";
  // A decision that changes nothing is not checked against the store.
  await journal.read(parentId);
  const { state: parent, result: child } = await journal.update(parentId, async (change) => {
    const open = callOfChild(change.state, id);
    // Read here, it cannot be older than what the parent shows.
    const child = open && (await journal.read(id));
    if (open && child?.identity)
      followChild(change, open, child, await originalsOf(journal, change.state, open, child));
    return child;
  });
  if (!child?.identity) {
    await journal.update(id, parent.identity ? stopChild : eraseOnce);
    return undefined;
  }
  const open = callOfChild(parent, id);
  if (open && hasAnswered(child)) {
    const answer = await answerOf(journal, child, open);
    await settleCall(
      services,
      parent.id,
      open,
      await screenSettlement(
        screenOf({ ...services, state: parent, context: contextOf(parent) }),
        open.call.name,
        answer,
      ),
    );
  }
  return parent;
}

async function tellChildren(services: Services, parent: SessionState): Promise<void> {
  const { journal } = services;
  await Promise.all([
    ...parent.control.endedChildIds.map((id) => journal.update(id, stopChild)),
    ...childCalls(parent).flatMap((open) => (open.child.copiedItemId ? [] : beginChild(services, parent, open))),
  ]);
}

async function beginChild(services: Services, parent: SessionState, open: ChildCall): Promise<void> {
  const { journal, agents, screenFor } = services;
  const { sessionId, agent } = open.child;
  if (phaseOf(await journal.read(sessionId)) !== "absent") return;
  const fail = (reason: string): Promise<void> =>
    settleCall(services, parent.id, open, { state: ToolCallState.FAILED, reason: asReason(reason) });
  if (!agents.has(agent)) return fail(`It did not run, since the server has no agent named ${JSON.stringify(agent)}.`);
  try {
    const screen = screenFor({ ...contextOf(parent), sessionId, agent });
    const text = await screen({ kind: "message", text: JSON.parse(open.call.inputJson).message });
    if (!text.trim()) throw new Blocked("Nothing in it could be sent.");
    await journal.update(sessionId, (change) => createChild(change, parent, open, text));
  } catch (error) {
    if (!(error instanceof Blocked)) throw error;
    await fail(`It did not run, since its message was blocked: ${error.message}`);
  }
}

/** Each of these sessions, followed by those of its subagents, at any depth. */
export async function withChildren(store: Store, sessionIds: readonly string[]): Promise<string[]> {
  const all: string[] = [];
  for (const parent of sessionIds) {
    const children = (await store.findListings({ parent }, Number.MAX_SAFE_INTEGER)).map(({ sessionId }) => sessionId);
    all.push(parent, ...(await withChildren(store, children.reverse())));
  }
  return all;
}

/** Gives their ids. */
export async function eraseChildren({ store, journal }: Services, parentId: string): Promise<string[]> {
  const [, ...ids] = await withChildren(store, [parentId]);
  for (const id of ids) await journal.update(id, eraseOnce);
  return ids;
}

function eraseOnce(change: Change): void {
  if (change.state.identity) erase(change);
}

async function settleCall({ journal }: Services, parentId: string, { child }: ChildCall, settlement: Settlement) {
  await journal.update(parentId, (change) => {
    const open = callOfChild(change.state, child.sessionId);
    if (!open) return;
    settle(change, open.id, settlement);
    advance(change);
  });
}

function callOfChild(parent: SessionState, childId: string): ChildCall | undefined {
  return childCalls(parent).find(({ child }) => child.sessionId === childId);
}

/** The child's items that are new to the parent, and those whose copies may yet change, in order. */
async function originalsOf(log: LogReader, parent: SessionState, open: ChildCall, child: SessionState) {
  const { copiedItemId } = open.child;
  const copies = copiesByOriginal(parent, open.id);
  const originals = new Map<number, Original>();
  for (const item of child.items.filter(({ id }) => id > copiedItemId || copies.has(id))) {
    originals.set(item.id, { item, details: detailsOf(child, item.id), mayChange: true });
  }
  const finished = await Promise.all(
    [...copies.keys()].filter((id) => !originals.has(id)).map((id) => findFinished(log, child, id)),
  );
  if (child.control.lastItemId > copiedItemId) {
    for await (const page of log.pages(child, copiedItemId + 1)) finished.push(...page);
  }
  for (const { item, details } of finished.filter((each) => each !== undefined)) {
    if (item && !originals.has(item.id)) originals.set(item.id, { item, details, mayChange: false });
  }
  return [...originals.values()].sort((a, b) => a.item.id - b.item.id);
}

/** What the child wrote in the last step in which it wrote anything, or why it has no answer. */
async function answerOf(log: LogReader, child: SessionState, open: ChildCall): Promise<Settlement> {
  if (child.run?.state !== RunState.COMPLETED) {
    const acted = open.child.hasActed ? " It may have changed something before that." : "";
    const reason = `The agent did not finish: ${child.run?.errorMessage || "It was stopped."}${acted}`;
    return { state: ToolCallState.FAILED, reason: asReason(reason) };
  }
  const items = (await log.page(child, { limit: limits.stepItems })).items.map(({ item }) => item as Item);
  const last = items.findLast((item) => item.stepId > 0 && textOf(item));
  const texts = items.filter(({ stepId, id }) => last && (stepId === last.stepId || id > last.id)).map(textOf);
  const value = startOf(texts.filter(Boolean).join("\n\n"), answerLength) || "The agent finished, and said nothing.";
  return { state: ToolCallState.SUCCEEDED, result: create(ToolResultSchema, { value: { case: "text", value } }) };
}

/** A notice may say that the answer is cut short. */
function textOf({ content, posted }: Item): string {
  const isSaid = content.case === "notice" || (content.case === "message" && content.value.role === Role.ASSISTANT);
  return isSaid && !posted ? content.value.text : "";
}
