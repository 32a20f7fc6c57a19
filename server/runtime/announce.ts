import type { Run } from "../../gen/ts/sidecall/v1/session_pb.js";
import { type Feedback, type Item, ItemState } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import type { User } from "../../sdk/contract/tool.js";
import { userOf } from "../access/identity.js";
import type { Report } from "../diagnostics.js";
import type { Change } from "../engine/change.js";
import type { OnCommit } from "./journal.js";

type Happening =
  /** An item is whole, or a call has changed state. */
  | { type: "item"; item: Item }
  /** Items have left the timeline. */
  | { type: "removed"; itemIds: number[] }
  | { type: "run"; run: Run }
  | { type: "title"; title: string }
  /** A model step has ended. A count is 0 if the provider did not say. */
  | {
      type: "usage";
      provider: string;
      modelId: string;
      inputTokens: number;
      cachedInputTokens: number;
      outputTokens: number;
    }
  | { type: "feedback"; itemId: number; feedback: Feedback | undefined }
  | { type: "deleted" };

/** Something that is now stored. */
export type SessionEvent = Happening & {
  sessionId: string;
  agent: string;
  user: User;
  /** The key that the user last came with. */
  keyId: string | undefined;
  /** Where it stands in the session's log. Events may share one. */
  cursor: number;
  time: Date;
};

/** Only `close` waits for it, and what it throws is only logged. */
export type OnEvent = (event: SessionEvent) => unknown;

export function createAnnouncer(onEvent: OnEvent, report: Report, track: (work: Promise<unknown>) => void): OnCommit {
  return (change, { erases }) => {
    const { id: sessionId, identity, cursor } = change.state;
    const happenings: Happening[] = erases ? [{ type: "deleted" }] : happeningsOf(change);
    if (!identity) return;
    for (const happening of happenings) {
      const about = {
        sessionId,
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

export function happeningsOf({ entry, state }: Change): Happening[] {
  const changed = new Set<number>();
  const others: Happening[] = [];
  if (entry.step) {
    const { provider, modelId, inputTokens, cachedInputTokens, outputTokens } = entry.step;
    others.push({ type: "usage", provider, modelId, inputTokens, cachedInputTokens, outputTokens });
  }
  for (const { itemId, kind } of entry.events) {
    if (kind.case === "item") changed.add(kind.value.id);
    if (kind.case === "end") changed.add(itemId);
    if (kind.case === "removal") others.push({ type: "removed", itemIds: kind.value.itemIds });
    if (kind.case === "title") others.push({ type: "title", title: kind.value });
    if (kind.case === "run") others.push({ type: "run", run: kind.value });
    if (kind.case === "feedback")
      others.push({ type: "feedback", itemId, feedback: kind.value.rating ? kind.value : undefined });
  }
  const items = state.items.filter((item) => changed.has(item.id) && item.state !== ItemState.STREAMING);
  return [...items.map((item) => ({ type: "item" as const, item })), ...others];
}
