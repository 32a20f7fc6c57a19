// What the page draws stays in the page, under the host, and shows through a slot. So the page's stylesheets apply to it.
import { type ReactNode, useLayoutEffect, useMemo, useRef, useState } from "react";
import { randomId } from "../client/platform.js";
import type { DomRenderer, MountedRenderer, Renderer } from "./api.js";

interface Drawable {
  status: string;
  props?: unknown;
}

export function componentOf<Props extends Drawable>(renderer: Renderer<Props>): (props: Props) => ReactNode {
  if ("mount" in renderer) return (props) => <Mounted renderer={renderer} given={props} />;
  // Not an element, since a question's card must see a null for itself.
  return (props) => useDrawing(renderer, props);
}

function useDrawing<Props extends Drawable>(draw: DomRenderer<Props>, given: Props): ReactNode {
  // biome-ignore lint/correctness/useExhaustiveDependencies: only news draws it again, so a form keeps what is typed
  const box = useMemo(() => boxOf(logged(() => draw(given))), [given.status, given.props]);
  return box ? <Slot element={box} /> : null;
}

function boxOf(drawing: ReturnType<DomRenderer<unknown>>): Element | undefined {
  if (!drawing) return undefined;
  const box = document.createElement("div");
  box.append(drawing);
  return box;
}

function Mounted<Props>({ renderer, given }: { renderer: MountedRenderer<Props>; given: Props }): ReactNode {
  const [element] = useState(() => document.createElement("div"));
  const mounted = useRef<ReturnType<typeof renderer.mount>>(undefined);
  useLayoutEffect(() => {
    logged(() => {
      if (mounted.current) mounted.current.update(given);
      else mounted.current = renderer.mount(element, given);
    });
  }, [renderer, element, given]);
  useLayoutEffect(() => () => mounted.current?.unmount(), []);
  return <Slot element={element} />;
}

export function Slot({ element }: { element: Element }): ReactNode {
  const [name] = useState(randomId);
  const slot = useRef<HTMLSlotElement>(null);
  useLayoutEffect(() => {
    element.slot = name;
    (slot.current?.getRootNode() as ShadowRoot | undefined)?.host.append(element);
    return () => element.remove();
  }, [element, name]);
  return <slot ref={slot} name={name} />;
}

/** The chat shows a note in place of what throws, but Preact would tell the developer nothing. */
function logged<Result>(run: () => Result): Result {
  try {
    return run();
  } catch (error) {
    console.error(error);
    throw error;
  }
}
