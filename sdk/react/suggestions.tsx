import type { ReactNode } from "react";
import { handFocusOn } from "./focus.js";
import { unawaited, useChatOverlay } from "./provider.js";

/** Messages to choose from: the first ones, or follow-ups to an answer. */
export function Suggestions({ suggestions }: { suggestions: readonly string[] }): ReactNode {
  const overlay = useChatOverlay();
  return (
    <div className="sc-suggestions">
      {suggestions.map((text) => (
        <button
          key={text}
          type="button"
          className="sc-button"
          dir="auto"
          onClick={(event) => {
            handFocusOn(event.currentTarget);
            if (event.detail < 2) unawaited(overlay.send(text));
          }}
        >
          {text}
        </button>
      ))}
    </div>
  );
}
