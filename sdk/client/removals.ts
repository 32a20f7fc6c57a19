import type { ChatItem, ToolCallItem } from "./state.js";

/** What an edit or a regeneration would do to the conversation, for telling the user first. */
export interface Removal {
  /** Whether anything would go. */
  isAny: boolean;
  /** How many of the user's own later messages would go. */
  messages: number;
  /** The edits to the conversation's shared states that would be taken back. */
  takenBack: ToolCallItem[];
  /** The calls whose effects would stay. */
  standing: ToolCallItem[];
}

/** For editing the message with this id. */
export function removalByEdit(items: readonly ChatItem[], itemId: number): Removal {
  const later = items.filter((item) => item.id > itemId && isReplaceable(item));
  const calls = later.filter((item) => item.type === "tool");
  return {
    isAny: later.length > 0,
    messages: later.filter((item) => item.type === "message" && item.role === "user").length,
    takenBack: calls.filter(isOwnStateEdit),
    standing: calls.filter(stands),
  };
}

/** For regenerating a turn, which starts again after the last call that may have acted. */
export function removalByRegeneration(items: readonly ChatItem[], turnId: number): Removal {
  const { standing } = removalByEdit(items, turnId);
  const kept = standing.findLast((call) => call.turnId === turnId);
  return { ...removalByEdit(items, kept?.id ?? turnId), standing };
}

function isReplaceable(item: ChatItem): boolean {
  if (item.type === "notice") return !item.posted && item.kind !== "call-stands";
  return !item.posted && item.status !== "withdrawn" && item.status !== "queued";
}

function isOwnStateEdit({ status, stateCall }: ToolCallItem): boolean {
  return status === "succeeded" && stateCall?.scope === "session" && !stateCall.undone;
}

function stands({ status, effect, mode, dueTime, stateCall }: ToolCallItem): boolean {
  if (effect === "read-only" || mode === "human" || dueTime) return false;
  if (stateCall && (stateCall.undone || stateCall.scope === "session")) return false;
  return status === "succeeded" || status === "outcome-unknown" || status === "executing";
}
