import { createContext, type MouseEvent, type ReactNode, useContext, useRef, useState } from "react";
import { Button } from "./button.js";
import { handFocusOn } from "./focus.js";
import { useBrowserLayoutEffect } from "./layout-effect.js";
import { useStrings } from "./provider.js";
import { fill } from "./strings.js";
import { ReadOnlyContext } from "./use-part.js";

/** The buttons of one card. Answering through them sends just what that card shows, edits included. */
interface Waiting {
  approve(): unknown;
  deny(): unknown;
  isValid(): boolean;
}

type Latest = { current: Waiting | false };

const SetWaiting = createContext<((change: (all: Latest[]) => Latest[]) => void) | undefined>(undefined);

export function useAnsweredTogether(waiting: Waiting | false): void {
  const setAll = useContext(SetWaiting);
  const latest = useRef(waiting);
  useBrowserLayoutEffect(() => {
    latest.current = waiting;
  });
  const isWaiting = Boolean(waiting);
  useBrowserLayoutEffect(() => {
    if (!isWaiting) return;
    setAll?.((all) => [...all, latest]);
    return () => setAll?.((all) => all.filter((each) => each !== latest));
  }, [setAll, isWaiting]);
}

/** Follows its children with one pair of buttons, while several of their cards wait. */
export function AnswerTogether({ children }: { children: ReactNode }): ReactNode {
  const strings = useStrings();
  const readOnly = useContext(ReadOnlyContext);
  const [all, setAll] = useState<Latest[]>([]);

  function answer(event: MouseEvent<HTMLElement>, how: "approve" | "deny"): void {
    const cards = all.flatMap(({ current }) => current || []);
    if (how === "approve" && !cards.every((card) => card.isValid())) return;
    handFocusOn(event.currentTarget);
    for (const card of cards) card[how]();
  }

  return (
    <SetWaiting.Provider value={setAll}>
      {children}
      {all.length > 1 && !readOnly && (
        <div className="sc-together">
          <span className="sc-meta">{fill(strings.waitingCalls, all.length.toLocaleString(strings.locale))}</span>
          <div className="sc-buttons">
            <Button label={strings.denyAll} onClick={(event) => answer(event, "deny")} />
            <Button label={strings.approveAll} primary onClick={(event) => answer(event, "approve")} />
          </div>
        </div>
      )}
    </SetWaiting.Provider>
  );
}
