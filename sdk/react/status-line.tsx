import { type ReactNode, useEffect, useState } from "react";
import { useChatState, useStrings } from "./provider.js";
import { errorSentence } from "./strings.js";

/** Most cuts mend sooner than this, and are not worth a word. */
const briefCutMs = 1_500;

/** Says that the connection is down, or why the last command failed. */
export function StatusLine(): ReactNode {
  const strings = useStrings();
  const error = useChatState(({ error, cause }) => error && errorSentence(strings, error, cause));
  const isCut = useChatState((state) => state.connection === "reconnecting");
  const [isLongCut, setLongCut] = useState(false);
  useEffect(() => {
    const timer = setTimeout(setLongCut, isCut ? briefCutMs : 0, isCut);
    return () => clearTimeout(timer);
  }, [isCut]);
  return (
    <div className="sc-status" role="status">
      {isLongCut && !error && <div className="sc-meta">{strings.reconnecting}</div>}
      {error && <div className="sc-error">{error}</div>}
    </div>
  );
}
