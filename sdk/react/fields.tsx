import type { ReactNode } from "react";
import { type Field, fieldsOf } from "../client/form-fields.js";
import { isJsonObject, type JsonObject } from "../contract/schema.js";
import { wordsFromName } from "../contract/words.js";
import { useStrings } from "./provider.js";

interface FieldsProps {
  value: unknown;
  /** Gives members their titles and descriptions, and choices their labels. */
  schema?: JsonObject;
  choices?: Field["choices"];
}

/** A longer text stands under its label. */
const shortLength = 40;

/** Any JSON value as labelled rows. Nothing is cut or folded, since this is what a person consents to. */
export function Fields({ value, schema = {}, choices }: FieldsProps): ReactNode {
  const strings = useStrings();
  if (typeof value === "boolean") return value ? strings.yes : strings.no;
  if (typeof value === "number" || (typeof value === "string" && value)) {
    return choices?.find((choice) => choice.value === value)?.label ?? String(value);
  }
  const entries = Object.entries(value ?? {});
  if (entries.length === 0) return strings.none;
  if (Array.isArray(value)) {
    return (
      <ul className="sc-values">
        {entries.map(([position, each]) => (
          <li key={position}>
            <Fields value={each} schema={isJsonObject(schema.items) ? schema.items : {}} choices={choices} />
          </li>
        ))}
      </ul>
    );
  }
  const fields = new Map(fieldsOf(schema).map((field) => [field.name, field]));
  return (
    <dl className="sc-fields">
      {entries.map(([name, member]) => {
        const field = fields.get(name);
        // A key that the schema does not name may be data, such as a file's name.
        const label = field?.label ?? (/^[a-z]\w*$/.test(name) ? wordsFromName(name) : name);
        const isLong = typeof member === "string" && member.length > shortLength;
        return (
          <div key={name} className="sc-field">
            <dt className="sc-key">{label}</dt>
            <dd className="sc-value" dir="auto" data-long={isLong || undefined}>
              <Fields value={member} schema={field?.schema} choices={field?.choices} />
            </dd>
            {field?.description && (
              <dd className="sc-hint" dir="auto">
                {field.description}
              </dd>
            )}
          </div>
        );
      })}
    </dl>
  );
}
