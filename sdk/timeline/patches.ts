import type { WidgetPatch } from "../../gen/ts/sidecall/v1/widget_pb.js";
import { isJsonObject, type JsonObject } from "../contract/schema.js";

/** A widget's props after these patches. Nothing given is changed, and untouched values keep their identity. */
export function applyPatches(props: JsonObject, patches: readonly WidgetPatch[]): JsonObject {
  let result = props;
  // Each list is copied once and then grown in place, so that many appends take linear time.
  const copied = new Set<unknown>();
  for (const { change } of patches) {
    if (change.case === "mergeJson") result = merge(result, JSON.parse(change.value));
    if (change.case !== "append") continue;
    const current = result[change.value.field];
    const list: unknown[] = !Array.isArray(current) ? [] : copied.has(current) ? current : current.slice();
    for (const value of JSON.parse(change.value.valuesJson)) list.push(value);
    copied.add(list);
    result = { ...result, [change.value.field]: list };
  }
  return result;
}

// Spreads and computed keys define properties, so "__proto__" stays an ordinary member.
function merge(base: JsonObject, patch: JsonObject): JsonObject {
  const merged = Object.entries(patch).map(([key, value]) => {
    const old = base[key];
    return [key, isJsonObject(old) && isJsonObject(value) ? merge(old, value) : value];
  });
  return { ...base, ...Object.fromEntries(merged) };
}
