import type { Handoff } from "../../gen/ts/sidecall/v1/handoff_pb.js";
import type { Run } from "../../gen/ts/sidecall/v1/session_pb.js";
import { type Feedback, type Item, ItemState } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import type { User } from "../../sdk/contract/tool.js";
import { userOf } from "../access/identity.js";
import type { Report } from "../diagnostics.js";
import type { Change } from "../engine/change.js";
import { reportIn, usageOf } from "../engine/usage.js";

export type Happening =
  /** An item is whole, or a call has changed state. */
  | { type: "item"; item: Item }
  /** Items have left the timeline. */
  | { type: "removed"; itemIds: number[] }
  | { type: "run"; run: Run }
  | { type: "title"; title: string }
  /** The user has begun to wait for a person, an operator has taken over, or the handoff has ended. */
  | { type: "handoff"; handoff: Handoff }
  /** A request to the model has ended, or was stopped or broke off after it had used tokens. */
  | {
      type: "usage";
      provider: string;
      modelId: string;
      inputTokens: number;
      /** Those of `inputTokens` that were read from the provider's cache, and that were written to it. */
      cachedInputTokens: number;
      cacheWriteInputTokens: number;
      outputTokens: number;
      /** The provider did not give the counts, so they are the server's estimate. */
      estimated: boolean;
      /** For a helper call: what it was for, such as "summary". */
      purpose?: string;
    }
  | { type: "feedback"; itemId: number; feedback: Feedback | undefined }
  | { type: "deleted" };

/** Something that is now stored. */
export type SessionEvent = Happening & {
  /** The same in `onEvent` and in the durable feed, however often it is delivered. */
  id: string;
  sessionId: string;
  /** In a subagent's session: the session that started it. */
  parentSessionId?: string;
  agent: string;
  /** The durable feed leaves out their claims. */
  user: User;
  /** The key that the user last came with. */
  keyId: string | undefined;
  /** Where it stands in the session's log. Events may share one. */
  cursor: number;
  time: Date;
};

/** Only `close` waits for it, and what it throws is only logged. */
export type OnEvent = (event: SessionEvent) => unknown;

export function createAnnouncer(onEvent: OnEvent, report: Report, track: (work: Promise<unknown>) => void) {
  return (change: Change): void => {
    const { id: sessionId, identity, cursor } = change.state;
    if (!identity) return;
    for (const [index, happening] of happeningsOf(change).entries()) {
      const about = {
        id: eventIdOf(change, index),
        sessionId,
        ...(identity.parent && { parentSessionId: identity.parent.sessionId }),
        agent: identity.agent,
        user: userOf(change.state),
        keyId: identity.keyId || undefined,
      };
      // A copy, since the session in memory is made of the same objects.
      const event = { ...structuredClone(happening), ...about, cursor: cursor + 1, time: new Date(change.now) };
      const done = Promise.resolve(event)
        .then(onEvent)
        .catch((error) => report("onEvent threw", error, sessionId));
      track(done);
    }
  };
}

/** With the entry's mark, so that what happens at the same cursor after a restore is not taken for a repeat. */
export function eventIdOf({ state, entry }: Change, index: number): string {
  return `${state.id}-${state.cursor + 1}-${entry.mark.toString(36)}-${index}`;
}

export function happeningsOf({ entry, state, erases }: Change): Happening[] {
  const changed = new Set<number>();
  const others: Happening[] = [];
  const step = reportIn(entry);
  if (step) {
    const { $typeName, ...usage } = usageOf(step);
    others.push({
      type: "usage",
      provider: step.provider,
      modelId: step.modelId,
      ...usage,
      ...(step.purpose && { purpose: step.purpose }),
    });
  }
  if (erases) return [...others, { type: "deleted" }];
  for (const { itemId, kind } of entry.events) {
    if (kind.case === "item") changed.add(kind.value.id);
    if (kind.case === "end") changed.add(itemId);
    if (kind.case === "removal") others.push({ type: "removed", itemIds: kind.value.itemIds });
    if (kind.case === "title") others.push({ type: "title", title: kind.value });
    if (kind.case === "handoff") others.push({ type: "handoff", handoff: kind.value });
    // A helper call adds to a run without moving it on, and a run must not seem to end twice.
    if (kind.case === "run" && !entry.helperCall) others.push({ type: "run", run: kind.value });
    if (kind.case === "feedback")
      others.push({ type: "feedback", itemId, feedback: kind.value.rating ? kind.value : undefined });
  }
  // What a subagent does happens in its own session.
  const items = state.items.filter((item) => changed.has(item.id) && !item.child && item.state !== ItemState.STREAMING);
  return [...items.map((item) => ({ type: "item" as const, item })), ...others];
}
