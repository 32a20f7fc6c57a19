import type { ToolCallItem } from "sidecall/react";
import { Stage, type Story } from "./stage.js";

export default { title: "Tool calls", component: Stage };

const addToCart: ToolCallItem = {
  type: "tool",
  id: 2,
  turnId: 1,
  callId: "call",
  name: "cart.add",
  title: "Add to cart",
  mode: "frontend",
  effect: "mutating",
  status: "requested",
  input: { product: "Chelsea boot", size: 42, extras: ["Cedar trees", "Gift wrap"] },
  result: undefined,
  reason: undefined,
  approved: undefined,
};

function call(change: Partial<ToolCallItem>): Story {
  return { args: { item: { ...addToCart, ...change } } };
}

const question = { name: "size.ask", title: "Choose a size", mode: "human", input: { sizes: [41, 42, 43] } } as const;

export const Preparing = call({ status: "preparing", input: { product: "Chel" } });
export const Requested = call({ status: "requested" });
export const Executing = call({ status: "executing" });
export const AwaitingApproval = call({ status: "awaiting-approval" });
export const Succeeded = call({ status: "succeeded", result: { itemsInCart: 3 } });
export const Denied = call({ status: "denied", approved: false });
export const Failed = call({ status: "failed", userMessage: "Size 42 is sold out." });
export const Cancelled = call({ status: "cancelled" });
export const NotRunYet = call({ status: "cancelled", cancelCause: "new-message" });
export const TimedOut = call({ status: "timed-out" });
export const OutcomeUnknown = call({ status: "outcome-unknown" });
export const UnknownTool = call({ status: "failed", name: "cart.share", title: "cart.share", mode: undefined });
export const HumanTool = call(question);
export const HumanToolWithNoRenderer = call({ ...question, name: "size.askElsewhere" });
