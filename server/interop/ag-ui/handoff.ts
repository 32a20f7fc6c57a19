import { HandoffState } from "../../../gen/ts/sidecall/v1/handoff_pb.js";
import type { Timeline } from "../../../sdk/timeline/reducer.js";

/** Whether the user waits for an operator, or has one. */
export function isWithPerson({ handoff }: Timeline): boolean {
  return handoff?.state === HandoffState.WAITING || handoff?.state === HandoffState.HELD;
}

export function hasPersonReplied({ items }: Timeline): boolean {
  const last = items.findLast(({ content }) => content.case === "message")?.content;
  return last?.case === "message" && last.value.operatorName !== "";
}
