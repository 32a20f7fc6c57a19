import type { ReactNode } from "react";
import type { SharedState } from "sidecall/protocol";
import { Json } from "./parts.js";

/** The session's shared states, as they stood at the slider's position. */
export function States({ states = [] }: { states: readonly SharedState[] | undefined }): ReactNode {
  if (states.length === 0) return <p className="muted empty">No shared state has been written.</p>;
  return (
    <div className="scrolls padded">
      {states.map(({ name, version, valueJson }) => (
        <div key={name}>
          <p>
            <code>{name}</code> <span className="muted">version {version}</span>
          </p>
          {valueJson ? (
            <Json value={JSON.parse(valueJson)} />
          ) : (
            <p className="muted">A memory is stored with its user. Each step's prompt has what the model read of it.</p>
          )}
        </div>
      ))}
    </div>
  );
}
