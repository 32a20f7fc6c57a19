import { isDeepStrictEqual } from "node:util";
import * as limits from "../../sdk/contract/limits.js";
import { isJsonObject, type JsonObject } from "../../sdk/contract/schema.js";
import { excess } from "../../sdk/contract/text-size.js";
import type { Tool, User } from "../../sdk/contract/tool.js";
import { parseJson, stringifyJson } from "../json.js";
import { InvalidValue } from "../refusal.js";
import { inputOf } from "./offer.js";
import { validateJson } from "./validate.js";

const field = "input_json";

/** The members of an edit that differ from the input. Refuses one that changes what is not editable. */
export function changesIn(editJson: string, inputJson: string, editable: readonly string[]): JsonObject {
  const problem = excess(field, editJson, limits.editableInputBytes);
  if (problem) throw new InvalidValue(problem);
  const edit = parseJson(field, editJson);
  if (!isJsonObject(edit)) throw new InvalidValue(`${field} must be a JSON object`);
  const input = new Map(Object.entries(JSON.parse(inputJson)));
  const changes = Object.entries(edit).filter(([name, value]) => !isDeepStrictEqual(value, input.get(name) ?? null));
  const [fixed] = changes.find(([name]) => !editable.includes(name)) ?? [];
  if (fixed === undefined) return Object.fromEntries(changes);
  const allowed =
    editable.length > 0 ? `Only ${editable.join(", ")} may be changed` : "Nothing in this call may be changed";
  throw new InvalidValue(`${field} changes ${JSON.stringify(fixed.slice(0, 64))}, which is not editable. ${allowed}.`);
}

/** The input with the changes in it, as the tool's schema has it. */
export async function editedInput(tool: Tool, inputJson: string, changes: JsonObject, user: User): Promise<string> {
  const check = async (value: JsonObject): Promise<JsonObject> =>
    JSON.parse(await validateJson(field, inputOf(tool), stringifyJson(value), user, limits.editableInputBytes));
  const merged = { ...JSON.parse(inputJson), ...changes };
  const edited = await check(merged).catch((error) => {
    // A null that the schema does not take clears its member.
    const kept = Object.entries(merged).filter(([name]) => changes[name] !== null);
    if (!(error instanceof InvalidValue) || kept.length === Object.keys(merged).length) throw error;
    return check(Object.fromEntries(kept));
  });
  // The stored input has been through the schema once. If that turns euros into cents, a second pass would multiply them.
  const rest = (value: JsonObject) => Object.entries(value).filter(([name]) => !Object.hasOwn(changes, name));
  const keepsRest = isDeepStrictEqual(new Map(rest(edited)), new Map(rest(merged)));
  if (keepsRest && isDeepStrictEqual(await check(edited), edited)) return stringifyJson(edited);
  throw new InvalidValue("This call cannot be edited, because the tool's schema would transform its values again.");
}
