import type { JsonObject, Schema } from "../../sdk/contract/schema.js";
import { mapSubschemas, withCurrentKeywords, without } from "../agents/json-schema.js";
import { type Mismatch, type MismatchKind, mismatchesOf } from "./mismatches.js";

/** What a snapshot keeps of an input, a result, props or an action's payload. */
export interface Payload {
  /** The JSON Schema of what the server takes. */
  takes: JsonObject;
  /** That of what it then hands on, with defaults filled in. Present if clients read it. */
  gives?: JsonObject;
}

/** Words for people, which may change freely. */
const prose = ["description", "title", "examples", "$comment", "$schema"];

export function payloadOf(schema: Schema = {}, { isRead = false } = {}): Payload {
  const bare = (each: JsonObject): JsonObject => mapSubschemas(without(each, prose), bare);
  const kept = (each: JsonObject): JsonObject => bare(withCurrentKeywords(each));
  const takes = kept(describe(schema, "input") ?? {});
  return isRead ? { takes, gives: kept(describe(schema, "output") ?? takes) } : { takes };
}

/** A transform or a custom check has no JSON Schema. Zod can call just that part unknown, and other libraries throw. */
function describe(schema: Schema, side: "input" | "output"): JsonObject | undefined {
  if (!schema["~standard"]) return schema;
  try {
    const libraryOptions = { unrepresentable: "any" };
    return schema["~standard"].jsonSchema[side]({ target: "draft-2020-12", libraryOptions });
  } catch {
    return undefined;
  }
}

type Wording = Partial<Record<MismatchKind, (fields: string[], names: string[], where: string) => string>>;

/** An old value goes to the new schema. Stored calls do that too, so it holds whoever writes the value. */
const forAll: Wording = { absent: (fields) => `now requires ${fields.join(" or ")}` };

/** A deployed client goes on sending what the old schema took. */
const forWriters: Wording = {
  ...forAll,
  together: (fields) => `now takes only one of ${fields.join(", ")}`,
  value: (_, [what], where) => `no longer takes ${what}${where}`,
  rule: (_, [keyword], where) => `has a new or stricter ${keyword}${where}`,
  senderOnly: ([field]) => `no longer takes ${field}`,
};

/** A deployed client was written for what the old schema gave. */
const forReaders: Wording = {
  absent: ([field, ...others]) =>
    others.length > 0 ? `may now have none of ${[field, ...others].join(", ")}` : `may now lack ${field}`,
  together: (fields) => `may now have more than one of ${fields.join(", ")}`,
  value: (_, [what], where) => `may now have ${what}${where}`,
  receiverOnly: ([field]) => `no longer has ${field}`,
};

/** `role` names the payload, as in "input". `isWritten` says that clients send it. */
export function payloadChanges(role: string, old: Payload, now: Payload, { isWritten = false } = {}): string[] {
  const say = (sender: JsonObject, receiver: JsonObject, wording: Wording): string[] =>
    mismatchesOf(sender, receiver, Object.keys(wording)).map((each) => `its ${role} ${sentence(each, wording)}`);
  const changes = [
    ...say(old.takes, now.takes, isWritten ? forWriters : forAll),
    ...(old.gives && now.gives ? say(now.gives, old.gives, forReaders) : []),
  ];
  return [...new Set(changes)];
}

function sentence({ kind, path, names }: Mismatch, wording: Wording): string | undefined {
  const fields = names.map((name) => [...path, name].join("."));
  return wording[kind]?.(fields, names, path.length > 0 ? ` at ${path.join(".")}` : "");
}
