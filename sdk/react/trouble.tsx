import { type ReactNode, useEffect, useRef, useState } from "react";
import { adoptCss } from "../dom/styles.js";
import { Boundary } from "./boundary.js";
import { bubbleCss } from "./bubble-css.js";
import { useChatOverlay, useChatState, useStrings } from "./provider.js";

interface TroubleProps {
  text: string;
  /** It stands in for the panel, above the bubble. */
  isFloating?: boolean;
  onRetry(): void;
}

export function adoptBubbleCss(element: Element | null): void {
  adoptCss(element, bubbleCss);
}

/** Says that a part of the chat cannot be shown, and offers to try again. */
export function Trouble({ text, isFloating, onRetry }: TroubleProps): ReactNode {
  const overlay = useChatOverlay();
  const strings = useStrings();
  const isOpen = useChatState((state) => state.isOpen);
  if (isFloating && !isOpen) return null;
  return (
    <div
      ref={adoptBubbleCss}
      className="sc-root sc-trouble"
      lang={strings.locale}
      dir={strings.dir}
      role="alert"
      data-floating={isFloating || undefined}
    >
      <span>{text}</span>
      <div className="sc-buttons">
        {isFloating && (
          <button type="button" className="sc-button" onClick={overlay.close}>
            {strings.dismiss}
          </button>
        )}
        <button type="button" className="sc-button" onClick={onRetry}>
          {strings.retry}
        </button>
      </div>
    </div>
  );
}

/** Draws its children afresh after an error. If they fail again, it says so until the conversation changes. */
export function Recovering({ isFloating, children }: { isFloating?: boolean; children: ReactNode }): ReactNode {
  const [attempt, setAttempt] = useState(0);
  const failedOn = useRef<unknown>(undefined);
  const retry = (): void => setAttempt((before) => before + 1);
  return (
    <Boundary inputs={[attempt]} fallback={<Failed isFloating={isFloating} failedOn={failedOn} onRetry={retry} />}>
      {children}
    </Boundary>
  );
}

function Failed({ failedOn, ...props }: Omit<TroubleProps, "text"> & { failedOn: { current: unknown } }): ReactNode {
  const items = useChatState((state) => state.items);
  useEffect(() => {
    if (failedOn.current !== items) props.onRetry();
    failedOn.current = items;
  });
  return <Trouble text={useStrings().broken} {...props} />;
}
