import type { WidgetPatch } from "../../gen/ts/sidecall/v1/widget_pb.js";
import { isJsonObject, type JsonObject } from "../contract/schema.js";

/** A widget's props after these patches. Nothing given is changed, and untouched values keep their identity. */
export function applyPatches(props: JsonObject, patches: readonly WidgetPatch[]): JsonObject {
  // Each object or list is copied once and then changed in place, so that many patches take linear time.
  const copies = new Set<unknown>();
  function writable<Value extends JsonObject | unknown[]>(value: Value): Value {
    if (copies.has(value)) return value;
    const copy = (Array.isArray(value) ? value.slice() : { ...value }) as Value;
    copies.add(copy);
    return copy;
  }
  function merge(base: JsonObject, patch: JsonObject): JsonObject {
    const merged = writable(base);
    for (const [key, value] of Object.entries(patch)) {
      const old = merged[key];
      define(merged, key, isJsonObject(old) && isJsonObject(value) ? merge(old, value) : value);
    }
    return merged;
  }

  let result = props;
  for (const { change } of patches) {
    if (change.case === "mergeJson") result = merge(result, JSON.parse(change.value));
    if (change.case !== "append") continue;
    const { field, valuesJson } = change.value;
    const current = result[field];
    const list = writable<unknown[]>(Array.isArray(current) ? current : []);
    for (const value of JSON.parse(valuesJson)) list.push(value);
    result = writable(result);
    define(result, field, list);
  }
  return result;
}

// Not an assignment, so that "__proto__" stays an ordinary member.
function define(object: JsonObject, key: string, value: unknown): void {
  Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
}
