import { setMaxListeners } from "node:events";
import { create } from "@bufbuild/protobuf";
import { type Form, FormSchema, type ToolCall, ToolCallState } from "../../gen/ts/sidecall/v1/tool_pb.js";
import * as limits from "../../sdk/contract/limits.js";
import { jsonSchemaOf, type SchemaGiving } from "../../sdk/contract/schema.js";
import { asReason, excess } from "../../sdk/contract/text-size.js";
import { callsOf, isSettled } from "../../sdk/timeline/calls.js";
import { type Answer, ToolFault } from "../agents/agent.js";
import { validate } from "../agents/validate.js";
import { type Deadline, unlessAborted } from "../deadline.js";
import { askUser, maxQuestions } from "../engine/question.js";
import { stringifyJson } from "../json.js";
import { InvalidValue, type Particulars } from "../refusal.js";
import type { Job } from "./job.js";

/** The `ctx.ask` of one backend call. The answer comes through the log, so any server may take it. */
export async function ask<Value>(
  job: Job,
  owner: { itemId: number; deadline: Deadline },
  message: string,
  schema: SchemaGiving<Value>,
  givenUrl?: string,
): Promise<Answer<Value>> {
  const jsonSchema = jsonSchemaOf(schema);
  if (jsonSchema.type !== "object") throw new Error('ask needs a schema of type "object"');
  const schemaJson = stringifyJson(jsonSchema);
  const problem = excess("The form's schema", schemaJson, limits.resultBytes);
  if (problem) throw new Error(problem);
  const url = givenUrl === undefined ? "" : linkOf(givenUrl);
  for (let refused: Particulars | undefined; ; ) {
    const shown = refused?.userMessage ? `${message}\n\n${refused.userMessage}` : message;
    const form = create(FormSchema, { message: asReason(shown), schemaJson, url, invalidField: refused?.invalidField });
    const question = await owner.deadline.pauseFor(put(job, owner.itemId, form));
    if (question?.state === ToolCallState.DENIED) return { status: "denied" };
    if (question?.state !== ToolCallState.SUCCEEDED) return { status: "cancelled" };
    try {
      const value = await validate("The answer", schema, question.result?.value.value ?? "{}", job.context.user);
      return { status: "answered", value: value as Value };
    } catch (error) {
      // The server that took the answer had only the JSON Schema, which cannot hold a rule that is written as code.
      if (!(error instanceof InvalidValue)) throw error;
      refused = error.particulars;
    }
  }
}

/** As a browser reads it, so that a look-alike host shows as Punycode. A name before "@" could pass for the host. */
function linkOf(given: string): string {
  const url = URL.canParse(given) ? new URL(given) : undefined;
  if (
    url &&
    /^https?:$/.test(url.protocol) &&
    !url.username &&
    !url.password &&
    url.href.length <= limits.reasonBytes
  ) {
    return url.href;
  }
  throw new ToolFault(
    `The tool's link was not shown. It must be http or https, with no user name, and at most ${limits.reasonBytes} bytes.`,
  );
}

/** Gives the question once it is settled, or undefined if its tool ends first. */
async function put(job: Job, ownerItemId: number, form: Form): Promise<ToolCall | undefined> {
  if (job.signal.aborted) return undefined;
  const asked = await job.output.commit((change) => askUser(change, ownerItemId, form));
  if (asked === "too many") throw new ToolFault(`The tool went past its limit of ${maxQuestions} questions.`);
  return asked && whenSettled(job, asked.itemId);
}

function whenSettled({ journal, state, signal }: Job, itemId: number): Promise<ToolCall | undefined> {
  let resolve: (call: ToolCall | undefined) => void;
  const settled = new Promise<ToolCall | undefined>((given) => {
    resolve = given;
  });
  const look = (): void => {
    // A question leaves the state when its tool ends, and no sooner.
    const [call] = callsOf(session.state.items.filter(({ id }) => id === itemId));
    if (!call || isSettled(call)) resolve(call);
  };
  const { session, release } = journal.watch(state.id, look);
  look();
  // Each open question listens, and Node warns at ten.
  setMaxListeners(0, signal);
  // To reject a question that the tool has yet to await would end the process.
  return unlessAborted(settled, signal)
    .catch(() => undefined)
    .finally(release);
}
