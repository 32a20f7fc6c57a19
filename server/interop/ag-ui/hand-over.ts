import type { Interrupt, RunFinishedOutcome } from "@ag-ui/core";
import { timestampDate } from "@bufbuild/protobuf/wkt";
import { Code } from "@connectrpc/connect";
import type { Item } from "../../../gen/ts/sidecall/v1/timeline_pb.js";
import { type ToolCall, ToolCallState, ToolMode } from "../../../gen/ts/sidecall/v1/tool_pb.js";
import { callOf, isSettled, waitsForPage } from "../../../sdk/timeline/calls.js";
import type { SessionClient } from "../../commands/local-client.js";
import { approvalSchemaOf } from "./approvals.js";
import { ignoring } from "./errors.js";
import { type FrontEnd, ownNameOf } from "./front-end.js";
import { newClaimId, toolCallIdOf } from "./ids.js";
import type { Translator } from "./translator.js";

/**
 * Gives the front end the calls that the run waits for, one kind at a time. It answers all of a batch at once, so a
 * page's result would otherwise wait for a person, and outlive its claim. Undefined if other clients took them first,
 * or if only the server can answer them, unless `mayLeave`.
 */
export async function handOver(
  client: SessionClient,
  front: FrontEnd,
  items: readonly Item[],
  { announce }: Translator,
  mayLeave: boolean,
): Promise<RunFinishedOutcome | undefined> {
  const { sessionId, tools } = front;
  const open = items.flatMap((item) => {
    const call = callOf(item);
    if (!call || isSettled(call)) return [];
    // To claim a call that it cannot run would be to take it from a page that can.
    return waitsForPage(call) && !tools.has(call.name) ? [] : { item, call };
  });

  const runnable = open.filter(({ call }) => waitsForPage(call));
  if (runnable.length > 0) {
    const pendingToolCallIds: string[] = [];
    for (const { item, call } of runnable) {
      const claim = { sessionId, callId: call.callId, claimId: newClaimId() };
      if (!(await client.claimToolCall(claim).catch(ignoring(Code.FailedPrecondition, Code.AlreadyExists)))) continue;
      const toolCallId = toolCallIdOf(claim.callId, claim.claimId);
      announce(item, call, toolCallId);
      pendingToolCallIds.push(toolCallId);
    }
    return pendingToolCallIds.length > 0 ? { type: "success", pendingToolCallIds } : undefined;
  }

  const asking = open.filter(({ call }) => call.form || call.state === ToolCallState.AWAITING_APPROVAL);
  if (asking.length > 0) {
    for (const { item, call } of asking) if (call.mode === ToolMode.BACKEND) announce(item, call);
    return {
      type: "interrupt",
      interrupts: asking.map(({ call }) => interruptOf({ ...call, name: ownNameOf(front, call.name) })),
    };
  }

  const human = open.filter(({ call }) => call.mode !== ToolMode.BACKEND && call.state !== ToolCallState.PREPARING);
  if (human.length === 0) {
    return !mayLeave && open.some(({ call }) => call.deferred && !call.background) ? undefined : { type: "success" };
  }
  for (const { item, call } of human) announce(item, call);
  return { type: "success", pendingToolCallIds: human.map(({ call }) => call.callId) };
}

function interruptOf({
  callId: id,
  name,
  title,
  mode,
  inputJson,
  summary,
  terms,
  form,
  expireTime,
}: ToolCall): Interrupt {
  const expiresAt = expireTime && timestampDate(expireTime).toISOString();
  if (form) {
    const responseSchema = JSON.parse(form.schemaJson);
    const { url } = form;
    // Most front ends show only the message.
    const message = url ? `${form.message}\n\n${url}` : form.message;
    return {
      id,
      reason: "input_required",
      message,
      responseSchema,
      expiresAt,
      metadata: { name, ...(url && { url }) },
    };
  }
  return {
    id,
    // The front end has no page's call to point at until it is approved.
    ...(mode === ToolMode.BACKEND ? { reason: "tool_call", toolCallId: id } : { reason: "confirmation" }),
    message: summary || `Allow ${title || name} with ${inputJson}?`,
    responseSchema: approvalSchemaOf({ terms }),
    expiresAt,
    metadata: { name, input: JSON.parse(inputJson) },
  };
}
