import type { ReactNode } from "react";
import { Button } from "./button.js";
import { focusField } from "./focus.js";
import { unawaited, useChatOverlay, useChatState, useStrings } from "./provider.js";
import { prepareRoot } from "./root.js";
import { fill } from "./strings.js";

export interface HandoffLineProps {
  /** Shows a button that asks for a person. The agent must have `handoffTool()`. */
  handoff?: boolean;
}

/** Says that the user is waiting for a person, or whom they are talking to. */
export function HandoffLine({ handoff: isOffered }: HandoffLineProps): ReactNode {
  const overlay = useChatOverlay();
  const strings = useStrings();
  const handoff = useChatState((state) => state.handoff);
  if (!handoff && !isOffered) return null;
  const button = (label: string, command: () => Promise<void>): ReactNode => (
    <Button
      label={label}
      onClick={(event) => {
        focusField(event.currentTarget.closest(".sc-panel"));
        // The second half of a double click would land on the other button.
        if (event.detail < 2) unawaited(command());
      }}
    />
  );
  return (
    <div ref={prepareRoot} className="sc-root sc-handoff" data-status={handoff?.status}>
      {handoff && (
        <span>{handoff.operator ? fill(strings.talkingTo, handoff.operator) : strings.waitingForPerson}</span>
      )}
      {!handoff && button(strings.askForPerson, overlay.requestHandoff)}
      {handoff?.status === "waiting" && button(strings.stopWaiting, overlay.cancelHandoff)}
    </div>
  );
}
