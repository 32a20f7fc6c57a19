import { type ReactNode, useContext, useState } from "react";
import type { Feedback } from "../client/state.js";
import { Button } from "./button.js";
import { CopyButton } from "./copy-button.js";
import { handFocusOn, useFocusAfter } from "./focus.js";
import type { AnswerActionsProps } from "./parts.js";
import { unawaited, useChatOverlay, useStrings } from "./provider.js";
import { TextEditor } from "./text-editor.js";
import { HandedOffContext, ReadOnlyContext } from "./use-part.js";

/** Copy, the two thumbs and Regenerate, under an answer. */
export function AnswerActions({ item, isLatest }: AnswerActionsProps): ReactNode {
  const overlay = useChatOverlay();
  const strings = useStrings();
  const readOnly = useContext(ReadOnlyContext);
  const isHandedOff = useContext(HandedOffContext);
  const [isCommenting, setCommenting] = useState(false);
  const thumbDown = useFocusAfter(isCommenting);
  const { id, text, feedback } = item;

  function thumb(rating: Feedback["rating"]): ReactNode {
    const isGiven = feedback?.rating === rating;
    return (
      (isGiven || !readOnly) && (
        <Button
          element={rating === "down" ? thumbDown : undefined}
          icon="thumb"
          data-rating={rating}
          label={rating === "up" ? strings.rateUp : strings.rateDown}
          aria-pressed={isGiven}
          disabled={readOnly}
          onClick={() => {
            unawaited(overlay.setFeedback(id, isGiven ? undefined : { rating }));
            setCommenting(rating === "down" && !isGiven);
          }}
        />
      )
    );
  }

  return (
    // The log would otherwise read out these buttons after each answer.
    <div aria-live="off">
      <div className="sc-actions">
        {text && <CopyButton text={text} />}
        {thumb("up")}
        {thumb("down")}
        {isLatest && !readOnly && !isHandedOff && (
          <Button
            icon="again"
            label={strings.regenerate}
            onClick={(event) => {
              handFocusOn(event.currentTarget);
              // The second half of a double click would throw away the new answer.
              if (event.detail < 2) unawaited(overlay.regenerate(item.turnId));
            }}
          />
        )}
      </div>
      {isCommenting ? (
        <TextEditor
          label={strings.comment}
          action={strings.send}
          onSave={(comment) => overlay.setFeedback(id, { rating: "down", comment })}
          onClose={() => setCommenting(false)}
        />
      ) : (
        feedback?.comment && (
          <div className="sc-comment" dir="auto">
            {feedback.comment}
          </div>
        )
      )}
    </div>
  );
}
