import { problemOfState } from "../../sdk/contract/check.js";
import * as limits from "../../sdk/contract/limits.js";
import { stateAlias } from "../../sdk/contract/names.js";
import { isJsonObject, type JsonObject } from "../../sdk/contract/schema.js";
import type { State } from "../../sdk/contract/state.js";
import { excess } from "../../sdk/contract/text-size.js";
import { defineTool, type Tool, type User } from "../../sdk/contract/tool.js";
import { wordsFromName } from "../../sdk/contract/words.js";
import { objectOf } from "../../sdk/state/values.js";
import { memberOf } from "../../sdk/timeline/edits.js";
import { stringifyData, stringifyJson } from "../json.js";
import { InvalidValue } from "../refusal.js";
import type { Agent } from "./agent.js";
import { without } from "./json-schema.js";
import { describeSchema, naming } from "./offer.js";
import { validate } from "./validate.js";

/** Throws, naming the state, if a contract cannot be used. */
export function checkStates({ state: states = [] }: Agent): void {
  if (!Array.isArray(states)) throw new Error("`state` must be a list, as in `state: [reply]`");
  if (states.length > limits.agentStates) throw new Error(`\`state\` has over ${limits.agentStates} states`);
  for (const state of states as State[]) {
    naming(`State ${JSON.stringify(state?.name)}`, () => {
      const problem = problemOfState(state);
      if (problem) throw new Error(problem);
      const isRepeated = states.some((other) => other !== state && stateAlias(other.name) === stateAlias(state.name));
      if (isRepeated) throw new Error("another state has that name");
      describeSchema(state.description, state.schema);
      const tooBig = excess("`initial`", initialJsonOf(state), limits.stateBytes);
      if (tooBig) throw new Error(tooBig);
      const checked = state.schema["~standard"]?.validate(state.initial);
      const [issue] = (checked && !(checked instanceof Promise) && checked.issues) || [];
      if (issue) throw new Error(`\`initial\` does not fit its schema: ${issue.message}`);
    });
  }
}

export function initialJsonOf({ initial }: State): string {
  return stringifyData("`initial`", initial, limits.stateBytes);
}

export function titleOf({ name, title }: State): string {
  return title || wordsFromName(name);
}

export function stateOf(agent: Agent | undefined, name: string): State {
  const state = agent?.state?.find((each) => each.name === name);
  if (!state) throw new InvalidValue(`the agent has no state named ${JSON.stringify(name.slice(0, 80))}`);
  return state;
}

/** The value as it may be stored: with the schema's defaults, and without what the schema does not know. */
export async function checkedValue({ name, schema }: State, value: unknown, user: User): Promise<JsonObject> {
  const what = `The value of ${name}`;
  const check = (json: string): string => {
    const problem = excess(what, json, limits.stateBytes);
    if (problem) throw new InvalidValue(problem);
    return json;
  };
  const json = check(stringifyData(what, value, limits.stateBytes));
  const checked = JSON.parse(check(stringifyJson(await validate(what, schema, json, user)) || "null"));
  if (!isJsonObject(checked)) throw new InvalidValue(`${what} must be an object`);
  return withTextsOf(JSON.parse(json), checked) as JsonObject;
}

/** A stored value as today's schema gives it, with the defaults of members that a deploy has added. */
export function currentValue(contract: State, valueJson: string, user: User): Promise<JsonObject> {
  const stored = JSON.parse(valueJson);
  return checkedValue(contract, stored, user).catch((error) =>
    error instanceof InvalidValue ? stored : Promise.reject(error),
  );
}

/** A schema that trims a text would take away each space as it was typed. */
function withTextsOf(given: unknown, checked: unknown): unknown {
  if (typeof checked === "string") return typeof given === "string" ? given : checked;
  const member = (key: string): unknown => withTextsOf(memberOf(given, key), memberOf(checked, key));
  if (Array.isArray(checked)) return Object.keys(checked).map(member);
  return isJsonObject(checked) ? objectOf(Object.keys(checked), member) : checked;
}

const text = { type: "string" };
const path = { ...text, description: 'A JSON Pointer, such as "/body" or "/rows/0/title".' };
const tools = new WeakMap<State, Tool<JsonObject, unknown, "backend">>();

/** The tool with which the model edits a state. Its result is checked against the state's own schema. */
export function editToolOf(state: State): Tool<JsonObject, unknown, "backend"> {
  const tool =
    tools.get(state) ??
    defineTool<JsonObject, unknown, "backend">({
      name: stateAlias(state.name),
      title: titleOf(state),
      description: `Edit the shared state "${state.name}", which the user sees and may be editing too. For a small change to a long text use \`replace\`, and do not write it all again. The state: ${state.description}`,
      mode: "backend",
      approval: false,
      input: editSchemaOf(describeSchema(state.description, state.schema).portable),
    });
  tools.set(state, tool);
  return tool;
}

function editSchemaOf(portable: JsonObject): JsonObject {
  const members = portable.properties as Record<string, JsonObject>;
  const additions = objectOf(Object.keys(members), (key) => additionTo(members[key]));
  const toOthers = additionTo(portable.additionalProperties);
  const replacement = {
    type: "object",
    properties: { path, find: { ...text, description: "Exact text that occurs just once there." }, text },
    required: ["path", "find", "text"],
  };
  const append = {
    type: "object",
    description: "Texts and lists to add to the end of members.",
    properties: additions,
    ...(toOthers && { additionalProperties: toOthers }),
  };
  return {
    type: "object",
    properties: {
      replace: { type: "array", description: "Parts of texts to change, in order.", items: replacement },
      set: {
        ...without(portable, ["required", "minProperties", "$schema"]),
        description: "Members to give a whole new value. The others stay as they are.",
      },
      ...((toOthers || Object.keys(additions).length > 0) && { append }),
      remove: { type: "array", description: "List elements or optional members to take out.", items: path },
    },
    additionalProperties: false,
  };
}

/** The schema of what can be appended to a member, if anything can. */
function additionTo(member: unknown): JsonObject | undefined {
  const { type, items, enum: choices } = Object(member);
  if (type === "array") return { type, items };
  return type === "string" && !choices ? text : undefined;
}
