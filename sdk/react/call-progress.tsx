import { type ReactNode, useContext } from "react";
import type { ToolCallItem } from "../client/state.js";
import { Button } from "./button.js";
import { useStrings } from "./provider.js";
import { fill, fillTime } from "./strings.js";
import { ReadOnlyContext } from "./use-part.js";

interface CallProgressProps {
  item: ToolCallItem;
  isCancelling: boolean;
  cancel(): void;
}

/** Under a backend call that is at work: how far it has got or when it is due, and the way to end it. */
export function CallProgress({ item, isCancelling, cancel }: CallProgressProps): ReactNode {
  const strings = useStrings();
  const canCancel = !useContext(ReadOnlyContext) && item.outlasts;
  const { status, progress, dueTime, summary = item.title } = item;
  const text = dueTime ? fillTime(strings, strings.background.due, dueTime) : progress?.text;
  if (status !== "executing" || !(canCancel || progress || text)) return null;
  return (
    // The log speaks what changes in it, and this may change four times a second.
    <div className="sc-under sc-work" aria-live="off">
      {progress?.share !== undefined && (
        <progress className="sc-progress" aria-label={summary} value={progress.share} />
      )}
      {text && (
        <span className="sc-meta" dir="auto">
          {text}
        </span>
      )}
      {canCancel && (
        <Button
          label={strings.cancel}
          aria-label={fill(strings.background.cancel, summary)}
          disabled={isCancelling}
          onClick={cancel}
        />
      )}
    </div>
  );
}
