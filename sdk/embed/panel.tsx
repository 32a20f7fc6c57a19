import { type ComponentChild, render } from "preact";
import { type ReactNode, useLayoutEffect, useMemo, useState } from "react";
import { randomId } from "../client/platform.js";
import type { ChatOverlayClient } from "../client/types.js";
import { ChatOverlayProvider } from "../react/chat-overlay-provider.js";
import { Recovering } from "../react/trouble.js";
import type { WholePanel } from "../react/whole-panel.js";
import type { DomRenderer } from "./api.js";
import type { Settings } from "./settings.js";

interface Drawable {
  status: string;
  props?: unknown;
}

/** Draws one client's panel at the end of `parent`. Gives the function that takes it away. */
export function showPanel(parent: Element, overlay: ChatOverlayClient, settings: Settings, Panel: typeof WholePanel) {
  const { locale, strings, props } = settings;
  const container = parent.appendChild(document.createElement("div"));
  const chat = (
    <ChatOverlayProvider overlay={overlay} strings={strings} locale={locale}>
      <Recovering isFloating>
        <Panel {...props} />
      </Recovering>
    </ChatOverlayProvider>
  );
  render(chat as ComponentChild, container);
  return (): void => {
    render(null, container);
    container.remove();
  };
}

/**
 * Makes a component of a DOM renderer. The node stays in the page, under `host`, and shows through a slot, so that the
 * page's own stylesheets apply to it.
 */
export function componentOf<Props extends Drawable>(
  draw: DomRenderer<Props>,
  host: Element,
): (props: Props) => ReactNode {
  return (props) => useDrawing(draw, props, host);
}

function useDrawing<Props extends Drawable>(draw: DomRenderer<Props>, props: Props, host: Element): ReactNode {
  const [name] = useState(randomId);
  // biome-ignore lint/correctness/useExhaustiveDependencies: only news draws it again, so a form keeps what is typed
  const node = useMemo(() => {
    try {
      return draw(props);
    } catch (error) {
      // The chat shows a note in its place, but Preact would tell the developer nothing.
      console.error(error);
      throw error;
    }
  }, [props.status, props.props]);
  useLayoutEffect(() => {
    if (!node) return;
    const box = Object.assign(document.createElement("div"), { slot: name });
    box.append(node);
    host.append(box);
    return () => box.remove();
  }, [node, name, host]);
  return node ? <slot name={name} /> : null;
}
