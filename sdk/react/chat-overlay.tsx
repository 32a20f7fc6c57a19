import { type ReactNode, useEffect, useState } from "react";
import { ChatBubble } from "./chat-bubble.js";
import { Floating } from "./floating.js";
import { useChatState, useStrings } from "./provider.js";
import { Trouble } from "./trouble.js";
import type { ChatOverlayProps } from "./whole-panel.js";

export type { ChatOverlayProps };

/** The whole chat. For another arrangement, put the same parts together yourself. */
export function ChatOverlay(props: ChatOverlayProps): ReactNode {
  if (props.layout === "inline") return <PanelOnDemand {...props} />;
  return (
    <Floating>
      <ChatBubble title={props.title} />
      <PanelOnDemand {...props} />
    </Floating>
  );
}

/** Most page views never open the chat, so a bundler that splits code leaves the panel out of their download. */
function PanelOnDemand(props: ChatOverlayProps): ReactNode {
  const strings = useStrings();
  const isInline = props.layout === "inline";
  const isWanted = useChatState((state) => state.isOpen) || isInline;
  const [panel, setPanel] = useState<typeof import("./whole-panel.js") | "failed">();
  useEffect(() => {
    if (!isWanted && panel === "failed") setPanel(undefined);
    if (isWanted && !panel) import("./whole-panel.js").then(setPanel, () => setPanel("failed"));
  }, [isWanted, panel]);
  if (panel !== "failed") return panel && <panel.WholePanel {...props} />;
  return <Trouble text={strings.unloaded} isFloating={!isInline} onRetry={() => setPanel(undefined)} />;
}
