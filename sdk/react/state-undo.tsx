import { type ReactNode, useContext } from "react";
import type { ToolCallItem } from "../client/state.js";
import { handFocusOn } from "./focus.js";
import { unawaited, useChatOverlay, useStrings } from "./provider.js";
import { fill } from "./strings.js";
import { ReadOnlyContext } from "./use-part.js";

/** The call's own line opens to show all of it. */
const shownLength = 200;

/** Goes under one of the model's edits to a shared state. A memory is in no editor on the page, so its words show too. */
export function StateUndo({ item }: { item: ToolCallItem }): ReactNode {
  const overlay = useChatOverlay();
  const strings = useStrings();
  const readOnly = useContext(ReadOnlyContext);
  const { id, title, status, stateCall, input } = item;
  if (status !== "succeeded" || stateCall?.undone || readOnly) return null;
  const replacements = Array.isArray(input.replace) ? input.replace.map(({ text }) => text) : [];
  const words = stateCall?.scope === "user" ? [...leavesOf([replacements, input.set, input.append]).join(" · ")] : [];
  return (
    <div className="sc-under sc-undo">
      {words.length > 0 && (
        <bdi className="sc-sentence">
          {words.slice(0, shownLength).join("") + (words.length > shownLength ? "…" : "")}
        </bdi>
      )}
      <button
        type="button"
        className="sc-quiet"
        aria-label={fill(strings.undoFor, title)}
        onClick={(event) => {
          handFocusOn(event.currentTarget);
          unawaited(overlay.undoStateCall(id));
        }}
      >
        {strings.undo}
      </button>
    </div>
  );
}

function leavesOf(value: unknown): unknown[] {
  return typeof value === "object" ? Object.values(value ?? {}).flatMap(leavesOf) : value ? [value] : [];
}
