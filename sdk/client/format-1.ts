import type { Command, ConversationId } from "./commands.js";
import type { Entry } from "./outbox.js";
import type { OutgoingMessage } from "./state.js";
import { createSlot } from "./storage.js";

type Result = { sessionId: string; claimId: string };

/**
 * Takes out of the browser's storage what 0.1.0 kept there for this session. That names no user, so call this only once
 * the server has shown the session, which proves whose it is.
 */
export function takeFormat1(storageKey: string | null, { key, sessionId }: ConversationId, userTag: string) {
  function take<Value>(name: string, area: "localStorage" | "sessionStorage", idOf: (value: Value) => string): Value[] {
    const slot = createSlot<Value | Value[]>(storageKey, name, area);
    const all = [slot.get() ?? []].flat() as Value[];
    const others = all.filter((value) => idOf(value) !== sessionId);
    if (others.length < all.length) slot.set(others.length > 0 ? others : undefined);
    return all.filter((value) => !others.includes(value));
  }
  const entry = (requestId: string, command: Command, status: Entry["status"], order: number): Entry => ({
    ...{ requestId, command, status, order, userTag },
    conversation: { key, sessionId },
    time: Date.now(),
  });
  type Outbox = { sessionId: string; messages: OutgoingMessage[] };
  const messages = take<Outbox>("outbox", "sessionStorage", (outbox) => outbox.sessionId)
    .flatMap((outbox) => outbox.messages)
    .map(({ requestId, text, attachments }, order): Entry => {
      const fields = { text, attachmentIds: attachments?.map(({ id }) => id) };
      const failure = { error: "the page was reloaded", cause: { kind: "reloaded" } } as const;
      return { ...entry(requestId, { method: "sendMessage", fields, attachments }, "failed", order), failure };
    });
  const results = take<Result>("results", "localStorage", (result) => result.sessionId).map((fields) =>
    entry(fields.claimId, { method: "submitToolResult", fields }, "waiting", 0),
  );
  const [draft] = take<[string, string]>("draft", "sessionStorage", ([id]) => id);
  return { entries: [...messages, ...results], draft: draft?.[1] };
}
