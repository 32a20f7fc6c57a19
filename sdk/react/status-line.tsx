import { type ReactNode, useEffect, useState } from "react";
import { onWindow } from "../client/platform.js";
import { useChatState, useStrings } from "./provider.js";
import { errorSentence } from "./strings.js";

/** Most cuts mend sooner than this, and are not worth a word. */
const briefCutMs = 1_500;

/** Says that the network or the connection is down, or why the last command failed. */
export function StatusLine(): ReactNode {
  const strings = useStrings();
  const error = useChatState(({ error, cause }) => error && errorSentence(strings, error, cause));
  const isCut = useChatState((state) => state.connection === "reconnecting");
  const [isLongCut, setLongCut] = useState(false);
  useEffect(() => {
    const timer = setTimeout(setLongCut, isCut ? briefCutMs : 0, isCut);
    return () => clearTimeout(timer);
  }, [isCut]);
  // The network has come or gone, so this looks again.
  const [, setEvent] = useState<unknown>();
  useEffect(() => onWindow("online", setEvent), []);
  useEffect(() => onWindow("offline", setEvent), []);
  const note = globalThis.navigator?.onLine === false ? strings.offline : isLongCut && strings.reconnecting;
  return (
    <div className="sc-status" role="status">
      {note && !error && <div className="sc-meta">{note}</div>}
      {error && <div className="sc-error">{error}</div>}
    </div>
  );
}
