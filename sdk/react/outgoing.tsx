import type { ReactNode } from "react";
import type { OutgoingMessage } from "../client/state.js";
import { Button } from "./button.js";
import { unawaited, useChatOverlay, useStrings } from "./provider.js";
import { errorSentence, fill } from "./strings.js";
import { usePart } from "./use-part.js";
import { UserMessage } from "./user-message.js";

export function Outgoing({ requestId, text, attachments, error, cause }: OutgoingMessage): ReactNode {
  const overlay = useChatOverlay();
  const strings = useStrings();
  const Message = usePart("UserMessage", UserMessage);
  return (
    <div className="sc-item" data-kind="user" data-state={error ? "unsent" : "sending"}>
      <Message item={{ type: "message", id: 0, turnId: 0, status: "complete", role: "user", text, attachments }} />
      {error && (
        <>
          <div className="sc-error" role="alert">
            {fill(strings.notSent, errorSentence(strings, error, cause))}
          </div>
          <div className="sc-buttons">
            <Button label={strings.discard} onClick={() => overlay.discard(requestId)} />
            <Button label={strings.retry} onClick={() => unawaited(overlay.resend(requestId))} />
          </div>
        </>
      )}
    </div>
  );
}
