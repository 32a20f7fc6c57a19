import { create } from "@bufbuild/protobuf";
import { HandoffOrigin } from "../../gen/ts/sidecall/v1/handoff_pb.js";
import { ToolCallState, ToolResultSchema } from "../../gen/ts/sidecall/v1/tool_pb.js";
import { defineTool } from "../../sdk/contract/tool.js";
import { settleHiding } from "../engine/calls.js";
import { awaitOperator } from "../engine/handoff.js";
import { type AgentTool, implement } from "./agent.js";
import { Ending } from "./ending.js";

export interface HandoffOptions {
  /** Tells the model when to hand over. By default, when the user asks for a person, or it cannot help. */
  description?: string;
  /** The label on the tool's card. Defaults to "Ask for a person". */
  title?: string;
  /** How long the user waits before they are told that nobody is available. Defaults to 300,000. */
  waitMs?: number;
  /** Whether the user must agree before the model hands over. Defaults to false. */
  approval?: boolean;
}

const maxWaitMs = 30 * 86_400_000;

/**
 * Lets the model, and the user, hand the conversation to a person.
 *
 * @example
 * const tools = [handoffTool({ waitMs: 120_000 })];
 */
export function handoffTool(options: HandoffOptions = {}): AgentTool {
  const {
    description = "Hand the conversation to a person on the support team. Use it when the user asks for a person, or needs something that you cannot do. Say what you have to say first: you are silent from this call until the person has left, or nobody has come.",
    title = "Ask for a person",
    waitMs = 5 * 60_000,
    approval = false,
  } = options;
  if (!(typeof waitMs === "number" && waitMs >= 1 && waitMs <= maxWaitMs)) {
    throw new Error(`handoffTool: waitMs must be a number from 1 to ${maxWaitMs}, which is 30 days.`);
  }
  const reason = { type: "string", maxLength: 1_000, description: "What the user needs, in a sentence or two." };
  const input = { type: "object", properties: { reason } };
  // It is safe to repeat, since the wait begins in the commit that settles the call.
  const tool = defineTool({ name: "handoff", mode: "backend", idempotent: true, description, title, approval, input });
  const run = ({ reason = "" }: { reason?: string }): Ending =>
    new Ending((change, itemId) => {
      const result = create(ToolResultSchema, {
        value: { case: "text", value: "The user was put in the queue for a person." },
      });
      settleHiding(change, itemId, { state: ToolCallState.SUCCEEDED, result }, true);
      awaitOperator(change, { origin: HandoffOrigin.MODEL, reason: reason.toWellFormed(), waitMs });
    });
  return { ...implement(tool, run), handoff: { waitMs } };
}
