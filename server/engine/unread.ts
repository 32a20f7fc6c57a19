import type { Event } from "../../gen/ts/sidecall/v1/event_pb.js";
import { RunState } from "../../gen/ts/sidecall/v1/session_pb.js";
import { type Item, NoticeKind, Role } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { ToolCallState, ToolMode } from "../../gen/ts/sidecall/v1/tool_pb.js";
import { callOf } from "../../sdk/timeline/calls.js";
import type { Change } from "./change.js";
import type { SessionState } from "./state.js";

/** Reads a decided entry for news, so that nothing which adds to a timeline has to remember to say so. */
export function trackUnread(before: SessionState, change: Change): void {
  const { events } = change.entry;
  const { unreadCursor } = before.control;
  if (events.some((event) => isNews(event, before))) change.setControl({ unreadCursor: before.cursor + 1 });
  // A queued message is added again at its turn, by when its writer may have gone.
  else if (unreadCursor && events.some(isUsersInput) && !events.some(({ kind }) => kind.case === "removal")) {
    markRead(change, unreadCursor);
  }
}

export function markRead(change: Change, cursor: number): void {
  const { unreadCursor } = change.state.control;
  if (unreadCursor && unreadCursor <= cursor) change.setControl({ unreadCursor: 0 });
}

function isNews({ kind }: Event, before: SessionState): boolean {
  if (kind.case === "item") return kind.value.posted ? isNewPost(kind.value, before) : waitsForPerson(kind.value);
  if (kind.case !== "run" || kind.value.state === before.run?.state) return false;
  return kind.value.state === RunState.COMPLETED || kind.value.state === RunState.FAILED;
}

/** Not a widget that is only updated, nor the note of what the user has just done. */
function isNewPost({ id, content }: Item, before: SessionState): boolean {
  if (id <= before.control.lastItemId || !content.case) return false;
  return content.case !== "notice" || content.value.kind !== NoticeKind.HANDOFF_CANCELLED;
}

function waitsForPerson(item: Item): boolean {
  const { state, mode } = callOf(item) ?? {};
  return state === ToolCallState.AWAITING_APPROVAL || (state === ToolCallState.REQUESTED && mode === ToolMode.HUMAN);
}

function isUsersInput({ kind }: Event): boolean {
  const content = kind.case === "item" ? kind.value.content : undefined;
  return content?.case === "action" || (content?.case === "message" && content.value.role === Role.USER);
}
