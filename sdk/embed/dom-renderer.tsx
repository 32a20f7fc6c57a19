import { type ReactNode, useLayoutEffect, useMemo, useState } from "react";
import { randomId } from "../client/platform.js";

/** Draws with the plain DOM. A string is shown as text. */
export type DomRenderer<Props> = (props: Props) => Node | string | null | undefined | false;

type Drawable = { status: string; props?: unknown };

/**
 * Makes a component of a DOM renderer. The node stays in the page, under `host`, and shows through a slot, so that the
 * page's own stylesheets apply to it.
 */
export function componentOf<Props extends Drawable>(
  render: DomRenderer<Props>,
  host: Element,
): (props: Props) => ReactNode {
  return (props) => useDrawing(render, props, host);
}

function useDrawing<Props extends Drawable>(render: DomRenderer<Props>, props: Props, host: Element): ReactNode {
  const [name] = useState(randomId);
  // biome-ignore lint/correctness/useExhaustiveDependencies: only news draws it again, so a form keeps what is typed
  const node = useMemo(() => {
    try {
      return render(props);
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
