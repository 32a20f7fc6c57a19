import type { StateEdit } from "../../gen/ts/sidecall/v1/state_pb.js";
import { isJsonObject, type JsonObject } from "../contract/schema.js";

/** A StateEdit with its JSON parsed. `path` is a JSON Pointer. */
export type Edit = { path: string } & (
  | { set: unknown }
  | { append: unknown }
  | { find: string; text: string }
  | { remove: true }
);

/** An edit does not fit the value. The message says why, to a model or a caller. */
export class Misfit extends Error {}

export function editFromWire({ path, change }: StateEdit, parse: (json: string) => unknown = JSON.parse): Edit {
  if (change.case === "setJson") return { path, set: parse(change.value) };
  if (change.case === "appendJson") return { path, append: parse(change.value) };
  if (change.case === "replace") return { path, find: change.value.find, text: change.value.text };
  if (change.value) return { path, remove: true };
  throw new Misfit("An edit has no change.");
}

/** Nothing given is changed, and untouched values keep their identity. Throws a Misfit. */
export function applyEdits(value: JsonObject, edits: readonly Edit[]): JsonObject {
  return edits.reduce((before, edit) => {
    const after = applyAt(before, keysOf(edit.path), edit);
    if (!isJsonObject(after)) throw new Misfit("The whole value must be an object.");
    return after;
  }, value);
}

export function keysOf(path: string): string[] {
  if (path && path[0] !== "/") throw misfit(path, 'A path begins with "/"');
  return path
    .split("/")
    .slice(1)
    .map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
}

export function memberOf(value: unknown, key: string): unknown {
  return typeof value === "object" && value && Object.hasOwn(value, key) ? (value as JsonObject)[key] : undefined;
}

/** Undefined stands for a value that is not there. */
function applyAt(value: unknown, [key, ...rest]: string[], edit: Edit): unknown {
  if (key === undefined) return changed(value, edit);
  const isElement = Array.isArray(value) && /^(0|[1-9]\d*)$/.test(key) && Number(key) < value.length;
  if (!isElement && !isJsonObject(value)) throw misfit(edit.path, "There is nothing");
  const member = applyAt(memberOf(value, key), rest, edit);
  const kept = member === undefined ? [] : [member];
  if (Array.isArray(value)) return [...value.slice(0, Number(key)), ...kept, ...value.slice(Number(key) + 1)];
  const copy: JsonObject = { ...(value as JsonObject), [key]: member };
  if (member === undefined) delete copy[key];
  return copy;
}

function changed(value: unknown, edit: Edit): unknown {
  if ("set" in edit) return edit.set;
  if ("remove" in edit) return undefined;
  if ("append" in edit) {
    const { append } = edit;
    const old = value ?? (typeof append === "string" ? "" : []);
    if (typeof old === "string" && typeof append === "string") return old + append;
    if (Array.isArray(old) && Array.isArray(append)) return [...old, ...append];
    throw misfit(edit.path, "Only a text can be added to a text, and a list to a list,");
  }
  const { path, find, text } = edit;
  if (typeof value !== "string") throw misfit(path, "There is no text");
  const start = value.indexOf(find);
  if (start < 0) throw misfit(path, "The text to find does not occur");
  if (start !== value.lastIndexOf(find)) throw misfit(path, "The text to find occurs more than once");
  return value.slice(0, start) + text + value.slice(start + find.length);
}

function misfit(path: string, problem: string): Misfit {
  return new Misfit(`${problem} at ${JSON.stringify(path.slice(0, 200))}.`);
}
