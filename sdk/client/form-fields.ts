import { isJsonObject, type JsonObject } from "../contract/schema.js";
import { wordsFromName } from "../contract/words.js";

interface Choice {
  value: unknown;
  label: string;
}

/** One property of a form's schema. "json" is for any that no plain control can hold. */
export interface Field {
  name: string;
  label: string;
  description: string | undefined;
  isRequired: boolean;
  kind: "string" | "number" | "integer" | "boolean" | "one" | "many" | "json";
  choices: Choice[];
  schema: JsonObject;
}

export function fieldsOf(form: JsonObject): Field[] {
  return Object.entries(objectOr(form.properties)).map(([name, given]) => {
    const schema = withoutNull(objectOr(given));
    const single = choicesOf(schema);
    const multiple = schema.type === "array" ? choicesOf(objectOr(schema.items)) : undefined;
    const plain = (["string", "number", "integer", "boolean"] as const).find((type) => type === schema.type);
    return {
      name,
      label: textOr(schema.title) ?? wordsFromName(name),
      description: textOr(schema.description),
      isRequired: listOr(form.required).includes(name),
      kind: single ? "one" : multiple ? "many" : (plain ?? "json"),
      choices: single ?? multiple ?? [],
      schema,
    };
  });
}

/** The value for a field, from the text of each of its controls that has any. Throws on broken JSON, or an integer that is too long. */
export function answerTo({ kind, choices, schema, isRequired }: Field, texts: string[]): unknown {
  const [text] = texts;
  if (kind === "boolean") return text !== undefined;
  // Left out, it would get its default, which the person has just unticked.
  if (kind === "many" && (text || isRequired || schema.default)) return texts.map((each) => choices[+each]?.value);
  if (!text) return undefined;
  if (kind === "one") return choices[+text]?.value;
  if (kind === "string") return schema.format === "date-time" ? new Date(text).toISOString() : text;
  return kind === "json" ? JSON.parse(text, (_, value) => exact(value)) : exact(Number(text));
}

/** An id that is nearly right is another id. */
function exact(value: unknown): unknown {
  if (Number.isInteger(value) && !Number.isSafeInteger(value)) throw new RangeError();
  return value;
}

/** A field's default, as its text control takes it. */
export function initialText({ kind, schema }: Field): string {
  if (schema.default == null) return "";
  if (kind === "json") return JSON.stringify(schema.default, null, 2);
  const date = new Date(String(schema.default));
  if (schema.format !== "date-time" || Number.isNaN(+date)) return String(schema.default);
  // The control shows the reader's own time, and has no zone.
  return new Date(+date - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

function choicesOf(schema: JsonObject): Choice[] | undefined {
  const choice = (value: unknown, label: unknown): Choice => ({ value, label: textOr(label) ?? String(value) });
  if (Array.isArray(schema.enum)) return schema.enum.map((each, at) => choice(each, listOr(schema.enumNames)[at]));
  const options = listOr(schema.oneOf ?? schema.anyOf).map(objectOr);
  const areConstants = options.length > 0 && options.every((option) => "const" in option);
  return areConstants ? options.map((option) => choice(option.const, option.title)) : undefined;
}

/** "A string or null" is asked for as a string. */
function withoutNull(schema: JsonObject): JsonObject {
  const options = listOr(schema.anyOf).filter((option) => objectOr(option).type !== "null");
  const types = listOr(schema.type).filter((type) => type !== "null");
  if (options.length === 1 && !("const" in objectOr(options[0]))) return { ...objectOr(options[0]), ...schema };
  return types.length === 1 ? { ...schema, type: types[0] } : schema;
}

// A schema may come from a server that is not the app's, so nothing is assumed of its shape.
const objectOr = (value: unknown): JsonObject => (isJsonObject(value) ? value : {});
const listOr = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
const textOr = (value: unknown): string | undefined => (typeof value === "string" && value) || undefined;
