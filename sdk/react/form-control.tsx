import { type ReactNode, useId } from "react";
import { type Field, initialText } from "../client/form-fields.js";
import { useStrings } from "./provider.js";

const inputTypes = new Map([
  ["email", "email"],
  ["uri", "url"],
  ["date", "date"],
  ["date-time", "datetime-local"],
]);

/** More choices than this go in a menu. */
const maxRadios = 5;

/** One field, as the browser's own control. `name` is its position, since a property's name may be anything. */
export function FormControl({ field, name, problem }: { field: Field; name: string; problem?: string }): ReactNode {
  const strings = useStrings();
  const id = useId();
  const { kind, choices, schema, description, isRequired } = field;
  const label = (
    <>
      <bdi>{field.label}</bdi>
      {!isRequired && kind !== "boolean" && <span className="sc-meta"> {strings.optional}</span>}
    </>
  );
  const hint = description && (
    <div id={`${id}hint`} className="sc-meta" dir="auto">
      {description}
    </div>
  );
  const fault = problem && (
    <div id={`${id}fault`} className="sc-error" role="alert">
      <bdi>{problem}</bdi>
    </div>
  );
  const described = { "aria-describedby": [hint && `${id}hint`, fault && `${id}fault`].join(" ").trim() || undefined };
  const isDefault = (value: unknown): boolean => [schema.default].flat().includes(value);

  if (kind === "boolean") {
    return (
      <div>
        <label className="sc-choice">
          <input className="sc-tick" type="checkbox" name={name} defaultChecked={isDefault(true)} {...described} />
          {label}
        </label>
        {hint}
        {fault}
      </div>
    );
  }
  // A radio button cannot be unticked, so an optional choice is a menu too.
  if (kind === "many" || (kind === "one" && isRequired && choices.length <= maxRadios)) {
    return (
      <fieldset className="sc-set" {...described}>
        <legend className="sc-label">{label}</legend>
        {hint}
        {[...choices.entries()].map(([position, choice]) => (
          <label key={position} className="sc-choice">
            <input
              className="sc-tick"
              type={kind === "many" ? "checkbox" : "radio"}
              name={name}
              value={position}
              required={kind === "one"}
              defaultChecked={isDefault(choice.value)}
            />
            <bdi>{choice.label}</bdi>
          </label>
        ))}
        {fault}
      </fieldset>
    );
  }
  const shared = {
    id,
    name,
    className: "sc-control",
    required: isRequired,
    "aria-invalid": Boolean(problem),
    ...described,
  };
  const chosen = choices.findIndex(({ value }) => isDefault(value));
  return (
    <div>
      <label className="sc-label" htmlFor={id}>
        {label}
      </label>
      {hint}
      {kind === "one" ? (
        <select {...shared} defaultValue={chosen < 0 ? "" : chosen}>
          <option value="">{strings.choose}</option>
          {[...choices.entries()].map(([position, choice]) => (
            <option key={position} value={position}>
              {choice.label}
            </option>
          ))}
        </select>
      ) : kind === "json" ? (
        <textarea {...shared} rows={3} dir="ltr" placeholder="JSON" defaultValue={initialText(field)} />
      ) : kind === "string" && !schema.format && /\n|.{60}/.test(initialText(field)) ? (
        // A one-line control would drop the line breaks.
        <textarea {...shared} {...rulesOf(field)} rows={5} defaultValue={initialText(field)} />
      ) : (
        <input {...shared} {...rulesOf(field)} defaultValue={initialText(field)} />
      )}
      {fault}
    </div>
  );
}

/** What the browser can check. A `pattern` is left to the server: a bad one could hang the page. */
function rulesOf({ kind, schema }: Field) {
  const bound = (keyword: string) => (typeof schema[keyword] === "number" ? schema[keyword] : undefined);
  if (kind === "string") {
    const type = inputTypes.get(schema.format as string);
    return { type, dir: "auto", minLength: bound("minLength"), maxLength: bound("maxLength") };
  }
  const min = bound("minimum");
  // Steps are counted from the minimum.
  if (kind === "integer") return { type: "number", step: 1, min: min && Math.ceil(min), max: bound("maximum") };
  return { type: "number", step: "any", min, max: bound("maximum") };
}
