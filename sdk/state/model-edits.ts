import { isJsonObject, type JsonObject } from "../contract/schema.js";
import type { Edit } from "../timeline/edits.js";
import { pathTo } from "./edits-between.js";

/** The edits in the input of a state's tool, in the order in which they apply. It may be unfinished, or of any shape. */
export function editsOfInput({ replace, set, append, remove }: JsonObject): Edit[] {
  const listed = (list: unknown): unknown[] => (Array.isArray(list) ? list : []);
  const members = (object: unknown) => Object.entries(isJsonObject(object) ? object : {});
  const pointer = (path: string): string => (path.startsWith("/") ? path : `/${path}`);
  return [
    ...listed(replace).flatMap((each) => {
      const { path, find, text } = Object(each);
      return [path, find, text].every((part) => typeof part === "string") ? { path: pointer(path), find, text } : [];
    }),
    ...members(set).map(([key, value]) => ({ path: pathTo(key), set: value })),
    ...members(append).map(([key, value]) => ({ path: pathTo(key), append: value })),
    // The later elements of a list go first, so that each index means what the model read.
    ...listed(remove)
      .map((path) => ({ path: pointer(String(path)), remove: true as const }))
      .sort((one, other) => other.path.localeCompare(one.path, "en", { numeric: true })),
  ];
}
