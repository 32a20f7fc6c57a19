import type { ComponentType, ReactNode } from "react";
import type { ApproveOptions } from "../client/approvals.js";
import type { ToolCallItem, ToolCallStatus } from "../client/state.js";
import type { PageToolCard } from "../client/types.js";
import type { JsonObject } from "../contract/schema.js";
import type { Tool } from "../contract/tool.js";
import type { ToolCardProps } from "./parts.js";

interface CardProps<Input, Output> extends ToolCardProps {
  /** Validated, and with the person's edits once they have approved. */
  input: Input;
  /** Set once the status is "succeeded", unless it is a backend tool's that lacks `showResult`. */
  result: Output | undefined;
  status: Exclude<ToolCallStatus, "preparing">;
  /** The whole call, untyped. */
  item: ToolCallItem;
  /** The usual card, for the states that yours does not draw. */
  card: ReactNode;
  /** These two are for buttons of your own. Each resolves to whether the server took the answer. */
  approve(options?: ApproveOptions<Input>): Promise<boolean>;
  deny(reason?: string): Promise<boolean>;
}

/** What a tool's own card is given, as in `OwnToolCardProps<typeof refund>`. */
export type OwnToolCardProps<Contract = Tool<JsonObject>> =
  Contract extends Tool<infer Input, infer Output> ? CardProps<Input, Output> : never;

/**
 * Pairs a tool's contract with the component that draws its calls, for `createChatOverlay({ toolCards })`.
 *
 * @example
 * const toolCards = [defineToolCard(orderCancel, ({ status }) => <p>Cancelling the order: {status}</p>)];
 */
export function defineToolCard<Input, Output>(
  tool: Tool<Input, Output>,
  component: ComponentType<NoInfer<CardProps<Input, Output>>>,
): PageToolCard {
  return { name: tool.name, component };
}
