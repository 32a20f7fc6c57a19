import type { JsonObject } from "../contract/schema.js";
import { answerTo, type Field, fieldsOf } from "./form-fields.js";
import type { ToolCallItem } from "./state.js";

/** The members of a call's input that a person may change, each starting at its present value. */
export function editableFieldsOf({ terms, input }: ToolCallItem): Field[] {
  const values = new Map(Object.entries(input));
  return fieldsOf(terms?.schema ?? {})
    .filter(({ name }) => terms?.editable.includes(name))
    .map((field) => ({ ...field, schema: { ...field.schema, default: values.get(field.name) } }));
}

/** The texts of each field's controls. */
export type Texts = readonly string[][];

/** Only these are sent, since a control may not hold a value exactly, as with a time's seconds. */
export function changedPositions(initial: Texts, now: Texts): number[] {
  return [...now.keys()].filter((at) => JSON.stringify(now[at]) !== JSON.stringify(initial[at]));
}

/** The `input` for `approve`, or else the field whose text is no value. */
export function editOf(
  fields: readonly Field[],
  initial: Texts,
  now: Texts,
): { input: JsonObject } | { invalid: Field } {
  const changes: [string, unknown][] = [];
  for (const position of changedPositions(initial, now)) {
    const field = fields[position] as Field;
    try {
      changes.push([field.name, answerTo(field, now[position] ?? []) ?? null]);
    } catch {
      return { invalid: field };
    }
  }
  return { input: Object.fromEntries(changes) };
}
