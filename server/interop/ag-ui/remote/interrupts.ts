import type { CustomEvent, Interrupt, ResumeEntry } from "@ag-ui/core";
import { create } from "@bufbuild/protobuf";
import {
  RemoteAnswer,
  type RemoteInterrupt,
  RemoteInterruptSchema,
} from "../../../../gen/ts/sidecall/log/v1/remote_step_pb.js";
import { FormSchema, type ToolCall, ToolCallState } from "../../../../gen/ts/sidecall/v1/tool_pb.js";
import * as limits from "../../../../sdk/contract/limits.js";
import { isJsonObject, type JsonObject } from "../../../../sdk/contract/schema.js";
import { asReason } from "../../../../sdk/contract/text-size.js";
import { inlineReferences, withCurrentKeywords } from "../../../agents/json-schema.js";
import { safeSchemaFrom } from "../../../agents/safe-schema.js";
import { openCalls } from "../../../engine/calls.js";
import { addQuestion, maxQuestions } from "../../../engine/question.js";
import { awaitApproval } from "../../../engine/remote-step.js";
import { detailsOf } from "../../../engine/state.js";
import { parseExact } from "../../../exact-json.js";
import { stringifyJson } from "../../../json.js";
import { resultOf, type Write } from "../../../runtime/output.js";
import { fitsIn } from "../../../sizes.js";
import { isJson } from "../input.js";
import { fault, malformed, tooLarge } from "./faults.js";
import { checked, type Transcript } from "./transcript.js";

/** The name of the one field in a form for an answer that is no object. */
const field = "answer";

/** The write makes each interrupt an approval of the call that it names, where it can be one, and otherwise a form. */
export function admitInterrupts(interrupts: readonly Interrupt[], transcript: Transcript): Write<RemoteInterrupt[]> {
  if (interrupts.length > maxQuestions) throw fault(`The remote agent asked over ${maxQuestions} questions at once.`);
  const questions = interrupts.map((interrupt) => ({ ...interrupt, id: checked(interrupt.id), ...formOf(interrupt) }));
  return (change) =>
    questions.map(({ id, toolCallId, expiresAt = "", answer, form }) => {
      const { control, identity } = change.state;
      const expireAfterMs = Math.max(1, Date.parse(expiresAt) - change.now) || 0;
      const held = openCalls(change.state).find(
        ({ id, call }) => call.runByProvider && detailsOf(change.state, id)?.providerCallId === toolCallId,
      );
      const isYesOrNo = answer === RemoteAnswer.APPROVAL || answer === RemoteAnswer.BOOLEAN;
      const block = transcript.callOf(toolCallId);
      // A call to one of the app's tools is about to ask for approval, in the usual way.
      if (block?.offer?.tool && !block.runByProvider && isYesOrNo) {
        return create(RemoteInterruptSchema, { id, itemId: resultOf(block.added), answer });
      }
      if (held?.call.state === ToolCallState.EXECUTING && isYesOrNo) {
        awaitApproval(change, held.id, expireAfterMs);
        return create(RemoteInterruptSchema, { id, itemId: held.id, answer });
      }
      const { name = identity?.agent, title, effect } = held?.call ?? {};
      const itemId = addQuestion(change, { name, title, effect, form }, { stepId: control.lastStepId, expireAfterMs });
      return create(RemoteInterruptSchema, { id, itemId, answer });
    });
}

function formOf({ reason, message = "", responseSchema }: Interrupt) {
  const given = responseSchema ? readSchema(responseSchema) : defaultSchemaOf(reason);
  const { type, properties, required } = given;
  const asksApproval =
    isJsonObject(properties) &&
    Object(properties.approved).type === "boolean" &&
    [required ?? []].flat().every((name) => name === "approved");
  const [answer, schema] = asksApproval
    ? [RemoteAnswer.APPROVAL, {}]
    : type === "boolean"
      ? [RemoteAnswer.BOOLEAN, {}]
      : type === "object" || properties
        ? [RemoteAnswer.FORM, given]
        : [RemoteAnswer.FIELD, { properties: { [field]: { title: "Answer", ...given } }, required: [field] }];
  const schemaJson = stringifyJson({ ...schema, type: "object" });
  return { answer, form: create(FormSchema, { message: asReason(message.toWellFormed()), schemaJson }) };
}

function defaultSchemaOf(reason: string): JsonObject {
  if (reason === "tool_call") return { properties: { approved: { type: "boolean" } } };
  return { type: reason === "confirmation" ? "boolean" : "string" };
}

function readSchema(given: JsonObject): JsonObject {
  let schema: JsonObject;
  try {
    schema = fitsIn(limits.resultBytes, given) ? inlineReferences(given) : given;
  } catch (cause) {
    throw malformed(cause);
  }
  if (!fitsIn(limits.resultBytes, schema)) throw tooLarge("a question's schema", limits.resultBytes);
  return safeSchemaFrom(withCurrentKeywords(schema));
}

/** Unless it is told otherwise, LangGraph's adapter announces an interrupt only in this event. */
export function langGraphInterruptOf({ name, value, rawEvent }: CustomEvent): Interrupt | undefined {
  if (name !== "on_interrupt" || typeof rawEvent?.id !== "string") return undefined;
  const given = typeof value === "string" && isJson(value) ? JSON.parse(value) : value;
  const members: JsonObject = isJsonObject(given) ? given : {};
  const text = (...values: unknown[]) => values.find((each) => typeof each === "string");
  return {
    id: rawEvent.id,
    reason: text(members.reason) ?? "",
    message: text(given, members.message) ?? JSON.stringify(given),
    toolCallId: text(members.toolCallId, members.tool_call_id),
    responseSchema: [members.responseSchema, members.response_schema].find(isJsonObject),
  };
}

/** What the agent is told of how an interrupt ended. */
export function resumeEntryOf({ id: interruptId, answer }: RemoteInterrupt, call: ToolCall | undefined): ResumeEntry {
  const { state, approval, result, reason } = call ?? {};
  // AG-UI forbids a late resume, and a run without one would begin the turn again.
  if (state === ToolCallState.TIMED_OUT && !approval)
    throw fault("The remote agent's question was not answered in time.");
  const resolved = (payload: unknown): ResumeEntry => ({ interruptId, status: "resolved", payload });
  const isYes = approval?.approved ?? state === ToolCallState.SUCCEEDED;
  if (isYes || state === ToolCallState.DENIED) {
    if (answer === RemoteAnswer.BOOLEAN) return resolved(isYes);
    if (answer === RemoteAnswer.APPROVAL) return resolved(isYes ? { approved: true } : { approved: false, reason });
  }
  if (!isYes) return { interruptId, status: "cancelled" };
  const values = parseExact(result?.value.value || "{}") as JsonObject;
  return resolved(answer === RemoteAnswer.FIELD ? values[field] : values);
}
