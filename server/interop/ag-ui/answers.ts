import { contentToText, type Message, type ResumeEntry, type ToolMessage } from "@ag-ui/core";
import { Code } from "@connectrpc/connect";
import type { SubmitToolResultRequest } from "../../../gen/ts/sidecall/v1/session_service_pb.js";
import { type Manifest, type ToolCall, ToolMode } from "../../../gen/ts/sidecall/v1/tool_pb.js";
import { asReason } from "../../../sdk/contract/text-size.js";
import { isSettled } from "../../../sdk/timeline/calls.js";
import type { SessionClient } from "../../commands/local-client.js";
import { decisionOf } from "./approvals.js";
import { hasCode, ignoring, invalid } from "./errors.js";
import { readToolCallId } from "./ids.js";
import { isJson } from "./input.js";

// A front end's answers to calls. Each function says whether any was new: an answer may be sent many times.

interface Scope {
  client: SessionClient;
  sessionId: string;
  manifest: Manifest;
  calls: ToolCall[];
}

type Outcome = SubmitToolResultRequest["outcome"];

export async function resume({ client, sessionId, manifest, calls }: Scope, entries: ResumeEntry[]): Promise<boolean> {
  let hadNews = false;
  for (const entry of entries) {
    const { interruptId: callId, status, payload = {} } = entry;
    if (!sessionId) throw invalid("this thread has no interrupts to resume");
    const request = { sessionId, callId, manifest };
    const call = calls.find((each) => each.callId === callId);
    if (call && isSettled(call)) continue;
    const outcome: Outcome =
      status === "resolved" ? { case: "json", value: JSON.stringify(payload) } : { case: "cancelled", value: true };
    const command = call?.form
      ? client.submitToolResult({ ...request, outcome })
      : client.decideApproval({ ...request, ...decisionOf(entry, call) });
    if (await command.catch(ignoring(Code.AlreadyExists))) hadNews = true;
  }
  return hadNews;
}

export async function giveResults(scope: Scope, messages: Message[]): Promise<boolean> {
  const results = new Map(
    messages.flatMap((each) => (each.role === "tool" ? [[readToolCallId(each.toolCallId).callId, each] as const] : [])),
  );
  let hadNews = false;
  for (const call of scope.calls) {
    const result = results.get(call.callId);
    if (!result || isSettled(call) || call.mode === ToolMode.BACKEND || call.form) continue;
    // To refuse the request would be to refuse every later one too, since the result stays in the history.
    if (await giveResult(scope, result).catch(ignoring(Code.AlreadyExists, Code.FailedPrecondition))) hadNews = true;
  }
  return hadNews;
}

async function giveResult({ client, sessionId, manifest }: Scope, { toolCallId, content, error }: ToolMessage) {
  const submit = (outcome: Outcome) =>
    client.submitToolResult({ sessionId, manifest, outcome, ...readToolCallId(toolCallId) });
  const fail = (reason: string) => submit({ case: "errorMessage", value: asReason(reason) });
  if (error !== undefined) return fail(error);
  const value = contentToText(content);
  let problem = "";
  // "42" may be a number or a string. The tool's output schema decides.
  for (const form of value === "" || isJson(value) ? (["json", "text"] as const) : (["text"] as const)) {
    try {
      return await submit({ case: form, value });
    } catch (refusal) {
      if (!hasCode(refusal, Code.InvalidArgument)) throw refusal;
      problem ||= refusal.rawMessage;
    }
  }
  return fail(`The tool ran, but its result was refused (${problem}): ${value}`);
}
