// Anthropic refuses every request if a member at a schema's root has a name such as "$top" or "filter[name]".

import { isJsonObject, type JsonObject } from "../../sdk/contract/schema.js";
import { parseJson, stringifyJson } from "../json.js";
import { withHint } from "./portable-schema.js";
import { createNamer } from "./unique-names.js";

/** The name by which the model knows each member whose own would be refused. */
function aliasesIn({ properties }: JsonObject): Map<string, string> {
  const names = Object.keys(properties ?? {});
  const unique = createNamer(names);
  const odd = names.filter((name) => !/^[\w.-]{1,64}$/.test(name));
  return new Map(odd.map((name) => [name, unique(name.replace(/[^\w.-]/g, "_").slice(0, 64) || "_")]));
}

/** A portable schema, with an alias in place of each such name. */
export function withMemberAliases(schema: JsonObject): JsonObject {
  const aliases = aliasesIn(schema);
  if (aliases.size === 0) return schema;
  const members = Object.entries(schema.properties as Record<string, JsonObject>).map(([name, member]) =>
    aliases.has(name) ? [aliases.get(name), withHint(member, `stands for ${JSON.stringify(name)}`)] : [name, member],
  );
  const required = (schema.required as string[] | undefined)?.map((name) => aliases.get(name) ?? name);
  return { ...schema, properties: Object.fromEntries(members), ...(required && { required }) };
}

/** An input that the model wrote for a portable schema, with the members' own names. */
export function withOwnNames(schema: JsonObject, json: string): string {
  const names = new Map([...aliasesIn(schema)].map(([name, alias]) => [alias, name]));
  const input = names.size > 0 && parseJson("The input", json);
  if (!isJsonObject(input)) return json;
  return stringifyJson(Object.fromEntries(Object.entries(input).map(([key, value]) => [names.get(key) ?? key, value])));
}
