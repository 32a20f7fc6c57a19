import { type ReactNode, useEffect, useState } from "react";
import { isInPage } from "../dom/layouts.js";
import { ChatBubble } from "./chat-bubble.js";
import { Floating } from "./floating.js";
import { useChatState, useStrings } from "./provider.js";
import { Trouble } from "./trouble.js";
import type { ChatOverlayProps } from "./whole-panel.js";

export type { ChatOverlayProps };

/**
 * The whole chat. For another arrangement, put the same parts together yourself.
 *
 * @example
 * <ChatOverlay title="Shop assistant" suggestions={["Where is my order?"]} />;
 */
export function ChatOverlay(props: ChatOverlayProps): ReactNode {
  const strings = useStrings();
  const isInline = isInPage(props.layout);
  const isWanted = useChatState((state) => state.isOpen) || isInline;
  const [download, retry] = usePanelDownload(isWanted);
  const panel =
    download === "failed" ? (
      <Trouble text={strings.unloaded} isFloating={!isInline} onRetry={retry} />
    ) : (
      download && <download.WholePanel {...props} />
    );
  if (isInline) return panel;
  return (
    <Floating>
      <ChatBubble title={props.title} isLoading={isWanted && !download} />
      {panel}
    </Floating>
  );
}

type Download = typeof import("./whole-panel.js") | "failed" | undefined;

/** Most page views never open the chat, so a bundler that splits code leaves the panel out of their download. */
function usePanelDownload(isWanted: boolean): [Download, retry: () => void] {
  const [download, setDownload] = useState<Download>();
  useEffect(() => {
    if (!isWanted && download === "failed") setDownload(undefined);
    if (isWanted && !download) import("./whole-panel.js").then(setDownload, () => setDownload("failed"));
  }, [isWanted, download]);
  return [download, () => setDownload(undefined)];
}
