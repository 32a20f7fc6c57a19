import { type MouseEvent, type ReactNode, useContext, useState } from "react";
import type { Failure } from "../client/errors.js";
import { removalByRegeneration } from "../client/removals.js";
import type { Feedback } from "../client/state.js";
import { Button } from "./button.js";
import { CopyButton } from "./copy-button.js";
import { handFocusOn, useFocusAfter } from "./focus.js";
import type { AnswerActionsProps } from "./parts.js";
import { Problem, takeFailure } from "./problem.js";
import { useChatOverlay, useStrings } from "./provider.js";
import { removalSentences } from "./removal-words.js";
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
  const [isConfirming, setConfirming] = useState(false);
  const againButton = useFocusAfter(isConfirming);
  const [failure, setFailure] = useState<Failure>();
  const { id, turnId, text, feedback } = item;
  // The turn is over, so this need not follow the store.
  const removal = isLatest ? removalByRegeneration(overlay.getStore().getState().items, turnId) : undefined;
  const warning = removal && removalSentences(removal, strings).join(" ");

  function attempt(command: Promise<void>): void {
    setFailure(undefined);
    command.catch((thrown) => setFailure(takeFailure(overlay, thrown)));
  }

  function regenerate(event: MouseEvent): void {
    handFocusOn(event.currentTarget);
    // The second half of a double click would throw away the new answer.
    if (event.detail < 2) attempt(overlay.regenerate(turnId));
  }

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
            attempt(overlay.setFeedback(id, isGiven ? undefined : { rating }));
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
            element={againButton}
            label={strings.regenerate}
            title={`${strings.regenerate}\n${warning}`}
            // An answer is plainly what goes. A change to a draft or a document is not, so that is asked about.
            onClick={removal?.takenBack.length ? () => setConfirming(true) : regenerate}
          />
        )}
      </div>
      {isConfirming && isLatest && (
        <div className="sc-editor">
          <span role="alert">{warning}</span>
          <div className="sc-buttons">
            <Button label={strings.cancel} autoFocus onClick={() => setConfirming(false)} />
            <Button label={strings.regenerate} primary onClick={regenerate} />
          </div>
        </div>
      )}
      <Problem failure={failure} />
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
