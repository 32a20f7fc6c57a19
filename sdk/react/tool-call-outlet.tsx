import { type ReactNode, useRef, useState } from "react";
import type { ToolCallItem, ToolCallStatus } from "../client/state.js";
import { Button } from "./button.js";
import { Form } from "./form.js";
import { HumanToolCard } from "./human-tool-card.js";
import type { FormProps } from "./parts.js";
import { useChatOverlay, useStrings } from "./provider.js";
import { prepareRoot } from "./root.js";
import { ToolCard } from "./tool-card.js";
import { usePart } from "./use-part.js";

/** A call can fail or be cancelled before its input is checked, so a typed renderer is not shown those. */
const checkedStatuses: ToolCallStatus[] = ["requested", "executing", "succeeded", "denied", "timed-out"];

/** Draws a call: a form, the app's own renderer for a human tool, or else a card. */
export function ToolCallOutlet({ item }: { item: ToolCallItem }): ReactNode {
  const overlay = useChatOverlay();
  const strings = useStrings();
  const { callId, name, mode, status } = item;
  const frame = useRef<HTMLDivElement>(null);
  const answered = useRef(false);
  const [disabled, setDisabled] = useState(false);

  /** Sends the person's first answer, and takes another only if that one did not get through. */
  async function answer(send: () => Promise<void>): Promise<boolean> {
    if (answered.current) return false;
    answered.current = true;
    setDisabled(true);
    // The pressed button is about to go, and would drop the focus out of the chat.
    if (frame.current?.matches(":focus-within")) frame.current.focus({ preventScroll: true });
    await send().catch(() => {
      answered.current = false;
      setDisabled(false);
    });
    return answered.current;
  }

  const button = (label: string, send: () => Promise<void>, primary?: boolean): ReactNode => (
    <Button label={label} primary={primary} disabled={disabled} onClick={() => answer(send)} />
  );
  const buttons =
    status === "awaiting-approval" ? (
      <>
        {button(strings.deny, () => overlay.deny(callId))}
        {button(strings.approve, () => overlay.approve(callId), true)}
      </>
    ) : (
      mode === "human" &&
      status === "requested" &&
      button(strings.dismiss, () => overlay.tools.submitResult(callId, { cancelled: true }))
    );
  const Card = usePart("ToolCard", ToolCard);
  const card = <Card item={item} buttons={buttons} />;
  const Question = usePart("Form", Form);
  const settle: FormProps["settle"] = async (outcome) =>
    status === "requested" && answer(() => overlay.tools.submitResult(callId, outcome));

  return (
    <div ref={prepareRoot} className="sc-root" data-tool={name} data-status={status}>
      <div ref={frame} className="sc-call" tabIndex={-1} data-waiting={buttons ? true : undefined}>
        {Question && item.form ? (
          <Question item={item} settle={settle} />
        ) : mode === "human" && checkedStatuses.includes(status) ? (
          <HumanToolCard item={item} fallback={card} settle={settle} />
        ) : (
          card
        )}
      </div>
    </div>
  );
}
