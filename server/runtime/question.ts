import { create } from "@bufbuild/protobuf";
import { FormSchema, type ToolCall, ToolCallState } from "../../gen/ts/sidecall/v1/tool_pb.js";
import { asReason, excess, limits } from "../../sdk/contract/limits.js";
import { jsonSchemaOf, type SchemaGiving } from "../../sdk/contract/schema.js";
import { callsOf, isSettled } from "../../sdk/timeline/calls.js";
import type { Answer } from "../agents/agent.js";
import { validate } from "../agents/validate.js";
import { askUser } from "../engine/question.js";
import { stringifyJson } from "../json.js";
import { unlessAborted } from "../models/read-model.js";
import type { Job } from "./job.js";

/** The `ctx.ask` of one backend call. The answer comes through the log, so any server may take it. */
export async function ask<Value>(
  job: Job,
  ownerItemId: number,
  message: string,
  schema: SchemaGiving<Value>,
): Promise<Answer<Value>> {
  const jsonSchema = jsonSchemaOf(schema);
  if (jsonSchema.type !== "object") throw new Error('ask needs a schema of type "object"');
  const form = create(FormSchema, { message: asReason(message), schemaJson: stringifyJson(jsonSchema) });
  const problem = excess("The form's schema", form.schemaJson, limits.resultBytes);
  if (problem) throw new Error(problem);
  let itemId = 0;
  await job.output.commit((change) => {
    itemId = askUser(change, ownerItemId, form);
  });
  const { state, result } = await whenSettled(job, itemId);
  if (state !== ToolCallState.SUCCEEDED) return { status: state === ToolCallState.DENIED ? "denied" : "cancelled" };
  const value = await validate("The answer", schema, JSON.parse(result?.value.value ?? "{}"));
  return { status: "answered", value: value as Value };
}

function whenSettled({ journal, state, signal }: Job, itemId: number): Promise<ToolCall> {
  let resolve: (call: ToolCall) => void;
  const settled = new Promise<ToolCall>((given) => {
    resolve = given;
  });
  const look = (): void => {
    const [call] = callsOf(session.state.items.filter(({ id }) => id === itemId));
    if (call && isSettled(call)) resolve(call);
  };
  const { session, release } = journal.watch(state.id, look);
  look();
  return unlessAborted(settled, signal).finally(release);
}
