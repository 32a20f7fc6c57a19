import { type ReactNode, useMemo, useRef } from "react";
import type { ToolCallItem, ToolCallStatus } from "../client/state.js";
import { Button } from "./button.js";
import { CallProgress } from "./call-progress.js";
import { withTitle } from "./call-words.js";
import { ChildActivity, ChildName } from "./child-work.js";
import { hasFocus } from "./focus.js";
import { Form } from "./form.js";
import { HumanToolCard } from "./human-tool-card.js";
import { useLasting } from "./lasting.js";
import { OwnToolCard } from "./own-tool-card.js";
import type { FormProps } from "./parts.js";
import { unawaited, useChatOverlay, useChatState, useStrings } from "./provider.js";
import { prepareRoot } from "./root.js";
import { StateUndo } from "./state-undo.js";
import { ToolCard } from "./tool-card.js";
import { useApproval } from "./use-approval.js";
import { usePart } from "./use-part.js";

/** A call can fail or be cancelled before its input is checked, so a typed renderer is not shown those. */
const checkedStatuses: ToolCallStatus[] = ["requested", "executing", "succeeded", "denied", "timed-out"];

/** Draws a call: a form, the app's own renderer for a human tool, or else a card. */
export function ToolCallOutlet(props: { item: ToolCallItem }): ReactNode {
  const item = useMemo(() => withTitle(props.item), [props.item]);
  const overlay = useChatOverlay();
  const strings = useStrings();
  const { callId, name, mode, status } = item;
  const frame = useRef<HTMLDivElement>(null);
  const isAnswering = useChatState((state) => state.answering.includes(callId));
  const isOpen = status === "awaiting-approval" || status === "requested";
  const isHeldUp = useLasting(isAnswering && isOpen);
  // The store is published once a frame, and a second press may come sooner.
  const isPressed = useRef(false);

  /** Sends the person's answer, unless one is on its way. Resolves to whether the server has taken it. */
  async function answer(send: () => Promise<void>): Promise<boolean> {
    // The pressed button is about to go, and would drop the focus out of the chat.
    if (hasFocus(frame.current)) frame.current?.focus({ preventScroll: true });
    if (isPressed.current || overlay.getStore().getState().answering.includes(callId)) return false;
    isPressed.current = true;
    const isTaken = await send().then(
      () => true,
      () => false,
    );
    isPressed.current = false;
    return isTaken;
  }

  /** The page cannot always tell that a sign-in has been renewed. */
  function retry(): void {
    frame.current?.focus({ preventScroll: true });
    unawaited(overlay.resend(callId));
  }

  function cancel(): void {
    frame.current?.focus({ preventScroll: true });
    void answer(() => overlay.cancelCall(callId));
  }

  const approval = useApproval(item, answer, isAnswering);
  const dismiss = () => answer(() => overlay.tools.submitResult(callId, { cancelled: true }));
  const buttons =
    approval.buttons ||
    (mode === "human" && status === "requested" && (
      <Button label={strings.dismiss} disabled={isAnswering} onClick={dismiss} />
    ));
  const Card = usePart("ToolCard", ToolCard);
  const summary = overlay.tools.get(name)?.describe?.(item);
  const usual = <Card item={summary ? { ...item, summary } : item} buttons={buttons} editor={approval.editor} />;
  const card = <OwnToolCard {...approval} item={item} buttons={buttons} card={usual} />;
  const Question = usePart("Form", Form);
  const settle: FormProps["settle"] = async (outcome) =>
    status === "requested" && answer(() => overlay.tools.submitResult(callId, outcome));

  return (
    <div ref={prepareRoot} className="sc-root" data-tool={name} data-status={status}>
      {item.child && <ChildName title={item.child.title} />}
      <div ref={frame} className="sc-call" tabIndex={-1} data-waiting={buttons ? true : undefined}>
        {Question && item.form ? (
          <Question item={item} settle={settle} />
        ) : mode === "human" && checkedStatuses.includes(status) ? (
          <HumanToolCard item={item} fallback={card} settle={settle} />
        ) : (
          card
        )}
      </div>
      <CallProgress item={item} isCancelling={isAnswering} cancel={cancel} />
      {item.activity && <ChildActivity item={item} />}
      {item.stateCall && <StateUndo item={item} />}
      {approval.error}
      {isHeldUp && (
        <>
          <div className="sc-meta">{strings.answering}</div>
          <div className="sc-buttons">
            <Button label={strings.retry} onClick={retry} />
          </div>
        </>
      )}
    </div>
  );
}
