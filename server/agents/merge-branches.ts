import { isJsonObject, type JsonObject } from "../../sdk/contract/schema.js";
import { without } from "./json-schema.js";

/**
 * One object's schema with the members of all of a schema's `allOf`, `anyOf` and `oneOf`, which no provider takes at
 * the root. What it can no longer say of a union, its description does.
 */
export function mergeBranches(schema: JsonObject): JsonObject {
  const own = without(schema, ["allOf", "anyOf", "oneOf"]);
  const unions = [schema.anyOf, schema.oneOf].map((list) => branchesOf(list).filter(mayBeObject));
  const parts = [...branchesOf(schema.allOf), ...unions.filter((list) => list.length > 0).map(either)];
  const merged = parts.reduce(both, own);
  const isObject = merged.type === undefined ? "properties" in merged : mayBeObject(merged);
  return isObject ? { ...merged, type: "object" } : merged;
}

function branchesOf(list: unknown): JsonObject[] {
  return Array.isArray(list) ? list.filter(isJsonObject).map(mergeBranches) : [];
}

function mayBeObject({ type = "object" }: JsonObject): boolean {
  return [type].flat().includes("object");
}

export function membersOf({ properties }: JsonObject): [string, JsonObject][] {
  return Object.entries(isJsonObject(properties) ? properties : {}).flatMap(([name, each]) =>
    each === false ? [] : [[name, isJsonObject(each) ? each : {}] as [string, JsonObject]],
  );
}

function requiredOf({ required }: JsonObject): string[] {
  return Array.isArray(required) ? required : [];
}

/** The members of all of the schemas. Those of one name are made one by `join`. */
function joinMembers(schemas: JsonObject[], join: (same: JsonObject[]) => JsonObject): JsonObject {
  const byName = new Map<string, Map<string, JsonObject>>();
  for (const [name, each] of schemas.flatMap(membersOf)) {
    byName.set(name, (byName.get(name) ?? new Map()).set(JSON.stringify(each), each));
  }
  const properties = [...byName].map(([name, same]) => [name, join([...same.values()])]);
  return properties.length > 0 ? { properties: Object.fromEntries(properties) } : {};
}

function both(one: JsonObject, other: JsonObject): JsonObject {
  const required = [...new Set([one, other].flatMap(requiredOf))];
  const description = [...new Set([one.description, other.description])].filter(Boolean).join(" ");
  return {
    ...without({ ...other, ...one }, other.properties ? ["additionalProperties"] : []),
    ...joinMembers([one, other], (same) => same.reduce(both)),
    ...(required.length > 0 && { required }),
    ...(description && { description }),
  };
}

function either(branches: JsonObject[]): JsonObject {
  const [first = {}, ...others] = branches;
  if (others.length === 0) return first;
  const required = requiredOf(first).filter((name) => others.every((other) => requiredOf(other).includes(name)));
  return {
    ...(branches.some(({ type }) => type) && { type: "object" }),
    ...joinMembers(branches, anyOf),
    ...(required.length > 0 && { required }),
    description: `Give the members of one of these forms: ${branches.map(outlineOf).join(" or ")}.`,
  };
}

function anyOf(same: JsonObject[]): JsonObject {
  const [first = {}] = same;
  if (same.length === 1) return first;
  const tags = same.map((each) => (each.description ? undefined : tagOf(each)));
  return tags.every((tag) => typeof tag === "string") ? { type: "string", enum: [...new Set(tags)] } : { anyOf: same };
}

/** The only value that a member may have, which tells the branches of a union apart. */
function tagOf(schema: JsonObject): unknown {
  return Array.isArray(schema.enum) && schema.enum.length === 1 ? schema.enum[0] : schema.const;
}

/** Such as `{ kind: "card", number, holder? }`. */
function outlineOf(branch: JsonObject): string {
  const required = requiredOf(branch);
  const members = new Map([...required.map((name): [string, JsonObject] => [name, {}]), ...membersOf(branch)]);
  const words = [...members].map(([name, each]) => {
    const tag = JSON.stringify(tagOf(each));
    return `${name}${required.includes(name) ? "" : "?"}${tag ? `: ${tag}` : ""}`;
  });
  return `{ ${words.join(", ")} }${branch.description ? ` (${branch.description})` : ""}`;
}
