import { type ComponentChild, render } from "preact";
import type { ChatOverlayClient } from "../client/types.js";
import { isInPage } from "../dom/layouts.js";
import { ChatOverlayProvider } from "../react/chat-overlay-provider.js";
import { Recovering } from "../react/trouble.js";
import type { WholePanel } from "../react/whole-panel.js";
import type { Settings } from "./settings.js";

export type Panel = ReturnType<typeof createPanel>;

/** One client's panel, at the end of `parent`. */
export function createPanel(parent: Element, overlay: ChatOverlayClient, Content: typeof WholePanel) {
  const container = parent.appendChild(document.createElement("div"));
  container.style.display = "contents";
  let drawn: Settings | undefined;
  return {
    parent,
    draw(settings: Settings): void {
      if (settings === drawn) return;
      drawn = settings;
      const { locale, strings, props } = settings;
      const chat = (
        <ChatOverlayProvider overlay={overlay} strings={strings} locale={locale}>
          <Recovering isFloating={!isInPage(props.layout)}>
            <Content {...props} />
          </Recovering>
        </ChatOverlayProvider>
      );
      render(chat as ComponentChild, container);
    },
    remove(): void {
      render(null, container);
      container.remove();
    },
  };
}
