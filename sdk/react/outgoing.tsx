import type { MouseEvent, ReactNode } from "react";
import type { OutgoingMessage } from "../client/state.js";
import { Action } from "./action.js";
import { Button } from "./button.js";
import { handFocusOn } from "./focus.js";
import { unawaited, useChatOverlay, useStrings } from "./provider.js";
import { errorSentence, fill, fillTime } from "./strings.js";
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

function Holdup({ requestId, status, error = "", cause }: OutgoingMessage): ReactNode {
  const overlay = useChatOverlay();
  const strings = useStrings();
  const why = errorSentence(strings, error, cause);
  const pausedUntil = status === "waiting" ? cause?.retryTime : undefined;
  const pressed = (act: () => void) => (event: MouseEvent) => {
    handFocusOn(event.currentTarget);
    act();
  };
  return (
    <>
      {status === "failed" ? (
        <div className="sc-error" role="alert">
          {fill(strings.notSent, why)}
        </div>
      ) : (
        <div className="sc-meta">
          {pausedUntil ? fillTime(strings, strings.paused, pausedUntil) : fill(strings.waiting, why)}
        </div>
      )}
      <div className="sc-buttons">
        <Button label={strings.discard} onClick={pressed(() => overlay.discard(requestId))} />
        {!pausedUntil && <Button label={strings.retry} onClick={pressed(() => unawaited(overlay.resend(requestId)))} />}
      </div>
    </>
  );
}
