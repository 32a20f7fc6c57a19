import { type InputHTMLAttributes, type ReactNode, useEffect, useRef, useState } from "react";
import { localText, startOfDay } from "./calendar.js";
import { amend, type Route } from "./route.js";

// Each control shows what the address holds, and changes only the address.

const pauseMs = 300;

interface FieldProps extends Pick<InputHTMLAttributes<HTMLInputElement>, "type" | "placeholder" | "list" | "max"> {
  label: string;
  value: string | undefined;
  /** What the address should hold for this text. */
  changeOf(text: string): Route["query"];
}

/** Applies its text when the typing pauses. One spell of typing is one step for the Back button. */
export function Field({ label, value = "", changeOf, type = "search", ...rest }: FieldProps): ReactNode {
  const [text, setText] = useState(value);
  const typing = useRef({ applied: value, isStepMade: false, timer: 0 }).current;
  useEffect(() => {
    if (value === typing.applied) return;
    clearTimeout(typing.timer);
    Object.assign(typing, { applied: value, isStepMade: false });
    setText(value);
  }, [value, typing]);
  useEffect(() => () => clearTimeout(typing.timer), [typing]);

  function apply(typed: string): void {
    clearTimeout(typing.timer);
    if (typed.trim() === typing.applied) return;
    amend(changeOf(typed.trim()), { replace: typing.isStepMade });
    Object.assign(typing, { applied: typed.trim(), isStepMade: true });
  }

  function finish(): void {
    if (typing.timer) apply(text);
    Object.assign(typing, { isStepMade: false, timer: 0 });
  }

  return (
    <label>
      {label}
      <input
        {...rest}
        type={type}
        dir={type === "search" ? "auto" : undefined}
        autoComplete="off"
        value={text}
        onChange={({ target }) => {
          setText(target.value);
          clearTimeout(typing.timer);
          typing.timer = window.setTimeout(apply, pauseMs, target.value);
        }}
        onKeyDown={({ key }) => key === "Enter" && finish()}
        onBlur={finish}
      />
    </label>
  );
}

export function TenantField({ value }: Pick<FieldProps, "value">): ReactNode {
  return <Field label="Tenant" placeholder="any" value={value} changeOf={(tenant) => ({ tenant, noTenant: "" })} />;
}

export function Check({ label, name, query }: { label: string; name: string; query: Route["query"] }): ReactNode {
  return (
    <label className="check">
      <input
        type="checkbox"
        checked={Boolean(query[name])}
        onChange={({ target }) => amend({ [name]: target.checked ? "1" : "" })}
      />
      {label}
    </label>
  );
}

/** The address holds instants, so that a link finds the same sessions in any time zone. Whole days show as dates. */
export function Period({ query }: Pick<Route, "query">): ReactNode {
  const [since, before] = [query.since, query.before].map((text = "") =>
    Number.isNaN(Date.parse(text)) ? undefined : new Date(text),
  );
  const isDays = [since, before].every((time) => !time || time.getTime() === startOfDay(time).getTime());
  const field = (label: string, name: string, time: Date | undefined, daysLater: number): ReactNode => (
    <Field
      key={`${name} ${isDays}`}
      label={label}
      type={isDays ? "date" : "datetime-local"}
      max={isDays ? "9998-12-31" : "9998-12-31T00:00"}
      value={time && (isDays ? localText(startOfDay(time, -daysLater)).slice(0, 10) : localText(time))}
      changeOf={(text) => ({
        [name]: text && (isDays ? startOfDay(new Date(`${text}T12:00`), daysLater) : new Date(text)).toISOString(),
      })}
    />
  );
  return (
    <div className="period">
      {field("From", "since", since, 0)}
      {field("To", "before", before, 1)}
    </div>
  );
}
