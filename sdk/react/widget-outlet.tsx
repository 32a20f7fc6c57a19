import { type ComponentType, type ReactNode, useCallback, useRef, useSyncExternalStore } from "react";
import type { WidgetProps } from "../client/renderer-props.js";
import type { WidgetItem } from "../client/state.js";
import { wordsFromName } from "../contract/words.js";
import { Boundary } from "./boundary.js";
import { unawaited, useChatOverlay, useStrings } from "./provider.js";
import { prepareRoot } from "./root.js";
import { fill } from "./strings.js";

const doubleClickMs = 500;

/** Draws a widget with the app's component. One that was cut short keeps its partial props, and is dimmed. */
export function WidgetOutlet({ item }: { item: WidgetItem }): ReactNode {
  const overlay = useChatOverlay();
  const strings = useStrings();
  const { id, name, status, props } = item;
  const last = useRef({ sent: "", time: 0 });
  const sendAction = useCallback(
    (action: string, payload: unknown) => {
      const sent = JSON.stringify([action, payload]);
      if (sent === last.current.sent && Date.now() - last.current.time < doubleClickMs) return;
      last.current = { sent, time: Date.now() };
      unawaited(overlay.sendAction(id, action, payload));
    },
    [overlay, id],
  );
  const find = () => overlay.widgets.find((widget) => widget.name === name)?.component;
  const Widget = useSyncExternalStore(overlay.tools.subscribe, find, find) as ComponentType<WidgetProps> | undefined;
  const fallback = (
    <div className="sc-note">{fill(Widget ? strings.brokenWidget : strings.unknownWidget, wordsFromName(name))}</div>
  );
  return (
    <div ref={prepareRoot} className="sc-root sc-widget" data-widget={name} data-status={status}>
      {Widget && status !== "failed" ? (
        <Boundary inputs={[item, Widget]} fallback={fallback}>
          <Widget status={status === "complete" ? status : "streaming"} props={props} sendAction={sendAction} />
        </Boundary>
      ) : (
        fallback
      )}
    </div>
  );
}
