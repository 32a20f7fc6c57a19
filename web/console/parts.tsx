import { type FormEvent, type ReactNode, useState } from "react";
import type { AgentInfo } from "sidecall/protocol";
import { inspect } from "./api.js";
import { type Loaded, useLoaded } from "./use-loaded.js";

export function Problem({ text }: { text: string | undefined }): ReactNode {
  return text ? (
    <p className="problem" role="alert">
      {text}
    </p>
  ) : null;
}

/** What was loaded stays on screen through a fault, under a warning. */
export function When<Value>({ loaded, children }: { loaded: Loaded<Value>; children(value: Value): ReactNode }) {
  const { value, error, isRetrying } = loaded;
  if (value === undefined && !error) return <p className="muted">Loading…</p>;
  if (value === undefined) return <Problem text={isRetrying ? `${error} Trying again…` : error} />;
  return (
    <>
      <Problem text={error && `${error} This may be out of date. Trying again…`} />
      {children(value)}
    </>
  );
}

/** Its colour follows from its words. */
export function Badge({ children }: { children: string }): ReactNode {
  return (
    <span className="badge" data-says={children}>
      {children}
    </span>
  );
}

export function Json({ value }: { value: unknown }): ReactNode {
  return <pre>{JSON.stringify(value, null, 2)}</pre>;
}

/** Its content is made only once it is open. */
export function Fold({ summary, children }: { summary: ReactNode; children(): ReactNode }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{summary}</summary>
      {isOpen && children()}
    </details>
  );
}

export function Table({ heads, empty, children }: { heads: string[]; empty: string; children: ReactNode[] }) {
  if (children.length === 0) return <p className="muted empty">{empty}</p>;
  return (
    <div className="table">
      <table>
        <thead>
          <tr>
            {heads.map((head) => (
              <th key={head}>{head}</th>
            ))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}

interface MenuProps {
  label: string;
  value: string | undefined;
  choices: [value: string, label: string][];
  onChange(value: string): void;
}

export function Menu({ label, value = "", choices, onChange }: MenuProps): ReactNode {
  // A link may name something that is no longer a choice, such as an agent that was removed.
  const all = choices.some(([each]) => each === value) ? choices : [...choices, [value, value]];
  return (
    <label>
      {label}
      <select value={value} onChange={(event) => onChange(event.target.value)}>
        {all.map(([each, words]) => (
          <option key={each} value={each}>
            {words}
          </option>
        ))}
      </select>
    </label>
  );
}

export const any: [string, string] = ["", "any"];

/** None until they have loaded. */
export function useAgents(): AgentInfo[] {
  return useLoaded(inspect.listAgents, {}).value?.agents ?? [];
}

export function AgentMenu(props: Pick<MenuProps, "value" | "onChange">): ReactNode {
  const agents = useAgents();
  return <Menu label="Agent" choices={[any, ...agents.map(({ name }): [string, string] => [name, name])]} {...props} />;
}

/** A form's handler, given its fields by name. */
export function onSubmit(handle: (fields: Record<string, string | undefined>) => void) {
  return (event: FormEvent<HTMLFormElement>): void => {
    event.preventDefault();
    const fields: Record<string, string> = {};
    new FormData(event.currentTarget).forEach((value, name) => {
      fields[name] = String(value).trim();
    });
    handle(fields);
  };
}
