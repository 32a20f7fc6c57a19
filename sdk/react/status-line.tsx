import { type ReactNode, useEffect, useState } from "react";
import { onWindow } from "../client/platform.js";
import { useLasting } from "./lasting.js";
import { Problem } from "./problem.js";
import { useChatState, useStrings } from "./provider.js";

/** Says that the network or the connection is down, or why the last command failed. */
export function StatusLine(): ReactNode {
  const strings = useStrings();
  const error = useChatState((state) => state.error);
  const cause = useChatState((state) => state.cause);
  const isLongCut = useLasting(useChatState((state) => state.connection === "reconnecting"));
  // The network has come or gone, so this looks again.
  const [, setEvent] = useState<unknown>();
  useEffect(() => onWindow("online", setEvent), []);
  useEffect(() => onWindow("offline", setEvent), []);
  const note = globalThis.navigator?.onLine === false ? strings.offline : isLongCut && strings.reconnecting;
  return (
    <div className="sc-status" role="status">
      {note && !error && <div className="sc-meta">{note}</div>}
      {error && <Problem failure={{ error, cause }} isAlert={false} />}
    </div>
  );
}
