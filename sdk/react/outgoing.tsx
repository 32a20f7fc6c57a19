import { type MouseEvent, type ReactNode, useState } from "react";
import type { OutgoingMessage } from "../client/state.js";
import { Action } from "./action.js";
import { Button } from "./button.js";
import { handFocusOn, useFocusAfter } from "./focus.js";
import { Problem } from "./problem.js";
import { unawaited, useChatOverlay, useStrings } from "./provider.js";
import { errorSentence, fill, fillTime } from "./strings.js";
import { TextEditor } from "./text-editor.js";
import { usePart } from "./use-part.js";
import { UserMessage } from "./user-message.js";

/** A message or a widget's action that the server does not have yet. */
export function Outgoing(message: OutgoingMessage): ReactNode {
  const { text, attachments, mentions, action, status } = message;
  const Message = usePart("UserMessage", UserMessage);
  return (
    <div
      className="sc-item"
      data-kind={action ? "action" : "user"}
      data-state={status === "failed" ? "unsent" : status}
    >
      {action ? (
        <Action item={action} />
      ) : (
        <Message
          item={{ type: "message", id: 0, turnId: 0, status: "complete", role: "user", text, attachments, mentions }}
        />
      )}
      {status !== "sending" && <Holdup {...message} />}
    </div>
  );
}

function Holdup({ requestId, text, action, status, error = "", cause }: OutgoingMessage): ReactNode {
  const overlay = useChatOverlay();
  const strings = useStrings();
  const [isEditing, setEditing] = useState(false);
  const editButton = useFocusAfter(isEditing);
  const pausedUntil = status === "waiting" ? cause?.retryTime : undefined;
  const isTooLong = cause?.kind === "too-long";
  const pressed = (act: () => void) => (event: MouseEvent) => {
    handFocusOn(event.currentTarget);
    act();
  };
  const note = pausedUntil
    ? fillTime(strings, strings.paused, pausedUntil)
    : fill(strings.waiting, errorSentence(strings, cause));
  return (
    <>
      {status === "failed" ? (
        <Problem failure={{ error, cause }} within={strings.notSent} />
      ) : (
        <div className="sc-meta">{note}</div>
      )}
      {isEditing ? (
        <TextEditor
          label={strings.edit}
          initial={text}
          action={strings.send}
          onSave={async (edited, field) => {
            handFocusOn(field);
            unawaited(overlay.resend(requestId, { text: edited }));
          }}
          onClose={() => setEditing(false)}
        />
      ) : (
        <div className="sc-buttons">
          <Button label={strings.discard} onClick={pressed(() => overlay.discard(requestId))} />
          {!action && (isTooLong || cause?.kind === "blocked") && (
            <Button element={editButton} label={strings.edit} onClick={() => setEditing(true)} />
          )}
          {!pausedUntil && !isTooLong && (
            <Button label={strings.retry} onClick={pressed(() => unawaited(overlay.resend(requestId)))} />
          )}
        </div>
      )}
    </>
  );
}
