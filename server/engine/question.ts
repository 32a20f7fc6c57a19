import { create } from "@bufbuild/protobuf";
import { CallPolicySchema } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import { ItemState } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { type Form, type ToolCall, ToolCallState, ToolEffect, ToolMode } from "../../gen/ts/sidecall/v1/tool_pb.js";
import { callOf } from "../../sdk/timeline/calls.js";
import { callIdOf, openCalls, updateCall, waiting } from "./calls.js";
import type { Change } from "./change.js";
import { advance } from "./run.js";
import { detailsOf } from "./state.js";

/** The tool's code is held in a server's memory for as long as it waits, so it cannot wait for ever. */
const answerWithinMs = 15 * 60_000;
/** Each stays in the session's head until its tool ends. */
export const maxQuestions = 20;

/** Puts a running backend call's question to the user. */
export function askUser(change: Change, ownerItemId: number, form: Form): { itemId: number } | "too many" {
  const { state } = change;
  const asked = state.items.filter((item) => callOf(item) && detailsOf(state, item.id)?.ownerItemId === ownerItemId);
  if (asked.length >= maxQuestions) return "too many";
  const { name, title, effect } = callOf(change.item(ownerItemId)) ?? {};
  // An answer to a sensitive tool is as sensitive as its input.
  const itemId = addQuestion(change, { name, title, effect, form }, { ownerItemId, expireAfterMs: answerWithinMs });
  advance(change);
  return { itemId };
}

/** Adds a form that waits for its answer, and gives its item's id. */
export function addQuestion(
  change: Change,
  { name, title, effect = ToolEffect.MUTATING, form }: Partial<Pick<ToolCall, "name" | "title" | "effect" | "form">>,
  { stepId = 0, ownerItemId = 0, expireAfterMs = 0 },
): number {
  const callId = callIdOf(change.state.id, change.now, change.state.control.lastItemId + 1);
  const mode = ToolMode.HUMAN;
  const value = { callId, name, title, mode, effect, inputJson: "{}", form };
  const { id } = change.add({ stepId, state: ItemState.COMPLETE, content: { case: "toolCall", value } });
  change.setDetails(id, { ownerItemId, policy: create(CallPolicySchema, { expireAfterMs }) });
  updateCall(change, id, waiting(change, id, mode, ToolCallState.REQUESTED));
  return id;
}

/** Keeps each tool's `awaitsAnswer` true to its open questions. */
export function markAsking(change: Change): void {
  const open = openCalls(change.state);
  const asking = open.map(({ id }) => detailsOf(change.state, id)?.ownerItemId);
  for (const { id, call } of open) {
    if (call.awaitsAnswer !== asking.includes(id)) updateCall(change, id, { awaitsAnswer: !call.awaitsAnswer });
  }
}
