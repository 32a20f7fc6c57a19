import type { StateEdit } from "../../gen/ts/sidecall/v1/state_pb.js";
import { isJsonObject } from "../contract/schema.js";
import { type Edit, memberOf } from "../timeline/edits.js";
import { splitsCharacter, textHunks } from "./hunks.js";
import { changedMembers, isSame } from "./values.js";

/** More than this within one value, and it is set whole. */
const mostEdits = 32;
/** A text of up to this length is set whole. */
const shortText = 80;

/** Edits that turn one value into the other. A small change to a long text or list gives a small edit. */
export function editsBetween(before: unknown, after: unknown, path = ""): Edit[] {
  if (isSame(before, after)) return [];
  if (after === undefined) return [{ path, remove: true }];
  const edits = editsWithin(before, after, path);
  return edits && edits.length <= mostEdits ? edits : [{ path, set: after }];
}

export function pathTo(key: string, parent = ""): string {
  return `${parent}/${key.replaceAll("~", "~0").replaceAll("/", "~1")}`;
}

export function wireFromEdit(edit: Edit): StateEdit {
  return { $typeName: "sidecall.v1.StateEdit", path: edit.path, change: changeOf(edit) };
}

function changeOf(edit: Edit): StateEdit["change"] {
  if ("set" in edit) return { case: "setJson", value: JSON.stringify(edit.set) };
  if ("append" in edit) return { case: "appendJson", value: JSON.stringify(edit.append) };
  if ("remove" in edit) return { case: "remove", value: true };
  return { case: "replace", value: { $typeName: "sidecall.v1.TextReplacement", find: edit.find, text: edit.text } };
}

function editsWithin(before: unknown, after: unknown, path: string): Edit[] | undefined {
  const inMembers = (one: object, other: object): Edit[] =>
    changedMembers(one, other).flatMap((key) =>
      editsBetween(memberOf(one, key), memberOf(other, key), pathTo(key, path)),
    );
  if (isJsonObject(before) && isJsonObject(after)) return inMembers(before, after);
  if (typeof before === "string" && typeof after === "string") return textEdits(before, after, path);
  if (!Array.isArray(before) || !Array.isArray(after) || after.length < before.length) return undefined;
  const append = after.slice(before.length);
  return [...inMembers(before, after.slice(0, before.length)), ...(append.length > 0 ? [{ path, append }] : [])];
}

function textEdits(before: string, after: string, path: string): Edit[] | undefined {
  const hunks = after.length > shortText ? textHunks(before, after) : [];
  if (hunks.length === 0 || hunks.length > mostEdits) return undefined;
  let text = before;
  // From the end, so that each hunk's positions still hold.
  const edits = hunks.reverse().map(({ start, end, added }): Edit => {
    const old = text;
    text = old.slice(0, start) + added + old.slice(end);
    if (start === old.length) return { path, append: added };
    const [from, to] = uniqueAround(old, start, end);
    return { path, find: old.slice(from, to), text: old.slice(from, start) + added + old.slice(end, to) };
  });
  return JSON.stringify(edits).length < after.length ? edits : undefined;
}

/** A range that holds this one, and whose text occurs only there. */
function uniqueAround(text: string, start: number, end: number): [number, number] {
  for (let margin = 12; ; margin *= 4) {
    let [from, to] = [Math.max(0, start - margin), Math.min(text.length, end + margin)];
    if (splitsCharacter(text, from)) from--;
    if (splitsCharacter(text, to)) to++;
    const found = text.slice(from, to);
    if (text.indexOf(found) === from && !text.includes(found, from + 1)) return [from, to];
  }
}
