import type { Message, RunAgentInput, Tool, ToolMessage, UserMessage } from "@ag-ui/core";
import { keyOf, readToolCallId } from "./ids.js";
import { unansweredMessage } from "./input.js";
import { toolsByName } from "./names.js";

/** What a front end has: first by its own account, then by what it is sent. This decides only what to send it. */
export interface FrontEnd {
  sessionId: string;
  /** By key, which for a user's message is its item's request id. */
  messages: Map<string, Message>;
  unanswered?: UserMessage;
  /** By Sidecall's name for each. */
  tools: Map<string, Tool>;
  /** The id under which it knows each call, by call id. */
  toolCallIds: Map<string, string>;
  /** By call id. */
  results: Map<string, ToolMessage>;
}

export function frontEndOf(sessionId: string, input: RunAgentInput): FrontEnd {
  const toolCallIds = new Map<string, string>();
  const results = new Map<string, ToolMessage>();
  for (const message of input.messages) {
    const calls = message.role === "assistant" ? (message.toolCalls ?? []) : [];
    for (const { id } of calls) toolCallIds.set(readToolCallId(id).callId, id);
    if (message.role !== "tool") continue;
    const { callId } = readToolCallId(message.toolCallId);
    toolCallIds.set(callId, message.toolCallId);
    results.set(callId, message);
  }
  const messages = new Map(input.messages.map((message) => [keyOf(message.id), message]));
  return {
    sessionId,
    messages,
    unanswered: unansweredMessage(input),
    tools: toolsByName(input.tools),
    toolCallIds,
    results,
  };
}

/** The name by which the front end knows a tool. */
export function ownNameOf({ tools }: FrontEnd, name: string): string {
  return tools.get(name)?.name ?? name;
}
